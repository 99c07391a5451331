# A line whose noise grows or shrinks along it. The priors follow the units of x and y.
def line(name, centre, size):
    per_x = size / column_sd("x")
    both  = gaussian(name, mean = [centre, 0], sd = [size + per_x * abs(column_mean("x")), per_x])
    return both[0] + both[1] * column("x")

observe("y", mean = line("beta", column_mean("y"), 10 * column_sd("y")), log_sd = line("gamma", log(column_sd("y")), 2))
