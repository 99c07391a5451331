# A line that outliers do not move. The weight of the tails is learned. The priors follow the units of x and y.
size  = column_sd("y")
per_x = 10 * size / column_sd("x")
beta  = gaussian("beta", mean = [column_mean("y"), 0], sd = [10 * size + per_x * abs(column_mean("x")), per_x])
noise = gaussian("noise", mean = log(size), sd = 5)  # wide, because outliers inflate the sd of y
tails = gaussian("tails", mean = 2, sd = 1)
observe("y", distribution = "student_t", mean = beta[0] + beta[1] * column("x"), log_sd = noise, log_df = tails)
