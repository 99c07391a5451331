# Channels that hear their sources both at once and one row late, as with an echo. A static factor model becomes this
# by one added term. The priors follow each channel's units. --set sources=N changes the number of sources.
names    = column_names()
sizes    = column_sd(names)
count    = param("sources", 1)
sources  = gaussian("sources", mean = 0, sd = 1, shape = (rows, count))
direct   = gaussian("direct", mean = 0, sd = sizes, shape = (count, len(names)))
echo     = gaussian("echo", mean = 0, sd = sizes, shape = (count, len(names)))
offsets  = gaussian("offsets", mean = column_mean(names), sd = sizes)
noise    = gaussian("noise", mean = log(sizes) - 1, sd = 2)
observe(names, mean = linear(sources, direct) + linear(delay(sources), echo) + offsets, log_sd = noise, name = "data")
