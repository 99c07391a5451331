# A power law: the leaf weight of a bush against its dimensions.
sizes = log(columns("diam1", "diam2", "canopy_height", "total_height", "density"))
beta  = gaussian("beta", mean = 0, sd = 1e6, shape = 7)
noise = gaussian("noise", mean = 0, sd = 10)
derived("sigma", exp(noise))
observe(log(column("weight")), mean = dot(concat(1, sizes, column("group")), beta), log_sd = noise)
