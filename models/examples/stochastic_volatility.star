# Returns whose log variance follows an autoregression. It models the first column, or --set column=NAME.
y           = param("column", column_names()[0])
persistence = gaussian("persistence", mean = 0.9, sd = 0.2)
step        = gaussian("step", mean = -2, sd = 1)
usual       = gaussian("usual", mean = log(constant(column_sd(y))), sd = 2)
volatility  = gaussian("volatility", mean = persistence * delay("volatility"), log_sd = step, shape = rows, first_sd = 1)
derived("step_sd", exp(step))
observe(y, mean = column_mean(y), log_sd = usual + volatility / 2)
