"""V(n, k) in high precision, straight from each family's definition."""

import mpmath as mp

DIGITS = 50


def _log_integral(log_f, low, high):
    """Of a unimodal function on the line, cut where it has fallen by given amounts."""
    low, high = mp.mpf(low), mp.mpf(high)
    for _ in range(50 + int(3 * mp.log(high - low))):
        left, right = low + (high - low) * 0.382, low + (high - low) * 0.618
        low, high = (left, high) if log_f(left) < log_f(right) else (low, right)
    top, cuts = log_f(low), [low]
    for step in mp.mpf(-1e-9), mp.mpf(1e-9):
        while (drop := top - log_f(low + step)) < 80:
            step *= 2
            if drop > 0.1 or abs(step) > 0.5:
                cuts.append(low + step)
    return top, sorted(cuts)


def _integrate(log_f, low, high, more_cuts=()):
    top, cuts = _log_integral(log_f, low, high)
    cuts = sorted({*cuts, *(cut for cut in more_cuts if cuts[0] < cut < cuts[-1])})
    area = mp.quad(lambda y: mp.exp(log_f(y) - top), cuts, method="gauss-legendre", maxdegree=3)
    return top + mp.log(area)


def generalized_gamma_log_v(s, beta, n, k):
    s, beta = mp.mpf(s), mp.mpf(beta)

    def log_f(y):
        grown = mp.log1p(mp.exp(y))
        return n * y + (s * k - n) * grown - beta * mp.expm1(s * grown)

    shoulder = [mp.log(n) + sign * 2**i for i in range(8) for sign in (-1, 1)]
    integral = _integrate(log_f, -300, 50 + mp.log(2 + 2 * (n + k) / (s * beta)) / s, shoulder)
    return k * mp.log(beta * s) - mp.loggamma(n) + integral


def dirichlet_mixture_log_v(log_pdf, n, k):
    def log_f(y):
        t = mp.exp(y)
        return log_pdf(t) + (k + 1) * y + mp.loggamma(t) - mp.loggamma(t + n)

    return _integrate(log_f, -30, 80)


def finite_mixture_log_v(g, log_pmf, n, k, species=None):
    """The sum over `species`; by default an integral, for terms that peak far above k."""
    g = mp.mpf(g)

    def log_term(m):
        chosen = mp.loggamma(m + 1) - mp.loggamma(m - k + 1) + k * mp.log(g)
        return log_pmf(m) + chosen + mp.loggamma(g * m) - mp.loggamma(g * m + n)

    if species is None:
        return _integrate(lambda y: log_term(k + mp.exp(y)) + y, 0, 45)
    return mp.log(mp.fsum(mp.exp(log_term(mp.mpf(m))) for m in species if m >= k))


def predictions(log_v, s, n, k):
    """A, p_new, the variance of the unseen mass, and log_scaled_v."""
    with mp.workdps(DIGITS):
        s = mp.mpf(s)
        here = log_v(n, k)
        old, new = mp.exp(log_v(n + 1, k) - here), mp.exp(log_v(n + 1, k + 1) - here)
        twice = (1 - s) * mp.exp(log_v(n + 2, k + 1) - here) + mp.exp(log_v(n + 2, k + 2) - here)
        scaled = here + mp.loggamma(1 - s + n - k) - mp.loggamma(1 - s)
        return tuple(map(float, (old, new, twice - new**2, scaled)))
