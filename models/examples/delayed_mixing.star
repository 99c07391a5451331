# Channels that hear their sources both at once and one row late, as with an echo. A static factor model becomes this
# by one added term. The channels should be of about unit size. --set sources=N changes the number of sources.
names    = column_names()
count    = param("sources", 1)
sources  = gaussian("sources", mean = 0, sd = 1, shape = (rows, count))
direct   = gaussian("direct", mean = 0, sd = 1, shape = (count, len(names)))
echo     = gaussian("echo", mean = 0, sd = 1, shape = (count, len(names)))
offsets  = gaussian("offsets", mean = 0, sd = 10, shape = len(names))
noise    = gaussian("noise", mean = -1, sd = 2, shape = len(names))
observe(names, mean = linear(sources, direct) + linear(delay(sources), echo) + offsets, log_sd = noise, name = "data")
