# A line that outliers do not move. The weight of the tails is learned.
beta  = gaussian("beta", mean = 0, sd = 10, shape = 2)
noise = gaussian("noise", mean = 0, sd = 2)
tails = gaussian("tails", mean = 2, sd = 1)
observe("y", distribution = "student_t", mean = beta[0] + beta[1] * column("x"), log_sd = noise, log_df = tails)
