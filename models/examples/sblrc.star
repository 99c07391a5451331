# Five strongly correlated inputs, given as a matrix X in Stan's data layout.
# The priors follow posteriordb's model, and suit its data alone: for other data, use column_mean and column_sd.
beta  = gaussian("beta", mean = 0, sd = 10, shape = data("D"))
noise = gaussian("noise", mean = 0, sd = 10)
derived("sigma", exp(noise))
observe("y", mean = dot(columns("X"), beta), log_sd = noise)
