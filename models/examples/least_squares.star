# The first column on all the others, under flat priors: the means are the least-squares coefficients.
names = column_names()
beta  = gaussian("beta", mean = 0, sd = 1e12, shape = len(names))
noise = gaussian("noise", mean = 0, sd = 100)
observe(names[0], mean = dot(concat(1, columns(*names[1:])), beta), log_sd = noise)
