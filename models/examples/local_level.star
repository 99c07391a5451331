# A level that wanders, seen through noise. It models the first column, or the one named by --set column=NAME.
y     = param("column", column_names()[0])
unit  = log(constant(column_sd(y)))
step  = gaussian("step", mean = unit, sd = 3)
noise = gaussian("noise", mean = unit, sd = 3)
level = gaussian("level", mean = delay("level"), log_sd = step, shape = rows)
derived("step_variance", exp(2 * step))
derived("noise_variance", exp(2 * noise))
observe(y, mean = level, log_sd = noise)
