# A line whose noise grows or shrinks along it.
beta  = gaussian("beta", mean = 0, sd = 10, shape = 2)
gamma = gaussian("gamma", mean = 0, sd = 2, shape = 2)
x     = column("x")
observe("y", mean = beta[0] + beta[1] * x, log_sd = gamma[0] + gamma[1] * x)
