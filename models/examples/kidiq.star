# A straight line under flat priors: a child's test score against its mother's IQ.
beta  = gaussian("beta", mean = 0, sd = 1e6, shape = 2)
noise = gaussian("noise", mean = 0, sd = 10)
derived("sigma", exp(noise))
observe("kid_score", mean = beta[0] + beta[1] * column("mom_iq"), log_sd = noise)
