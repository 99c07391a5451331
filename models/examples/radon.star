# Radon in houses: one intercept for each county, drawn from a common law.
# The priors follow posteriordb's model, and suit its data alone: for other data, use column_mean and column_sd.
county = index("county_idx")
mu     = gaussian("mu_alpha", mean = 0, sd = 10)
spread = gaussian("spread", mean = 0, sd = 2)
alpha  = gaussian("alpha", mean = mu, log_sd = spread, shape = county.levels)
beta   = gaussian("beta", mean = 0, sd = 10, shape = 2)
noise  = gaussian("noise", mean = 0, sd = 2)
derived("sigma_alpha", exp(spread))
derived("sigma_y", exp(noise))
observe("log_radon", mean = alpha[county] + dot(columns("log_uppm", "floor_measure"), beta), log_sd = noise)
