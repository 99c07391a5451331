# A mixture of two Gaussians in one column.
# The priors follow posteriordb's model, and suit its data alone: for other data, use column_mean and column_sd.
mu     = gaussian("mu", mean = 0, sd = 2, shape = 2)
widths = gaussian("widths", mean = 0, sd = 2, shape = 2)
logits = gaussian("logits", mean = 0, sd = 0.47, shape = 2)  # close to Beta(5, 5) for a weight
derived("sigma", exp(widths))
derived("theta", softmax(logits)[0])
y = observe("y", distribution = "clusters", mean = mu, log_sd = widths, logits = logits)
derived("membership", membership(y))
