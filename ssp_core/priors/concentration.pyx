"""The posterior of a random concentration t given (n, k), as a quadrature rule.

The prior's log density comes in pieces, each an atom or a polynomial. With discount 0 it is that
of t. With discount -g it is that of the number of species m, where t = g m, and sums over m use
Gauss rules for blocks of whole numbers. Below, v is t or m - k.

Branch and bound finds every peak, twice: first for the highest point, then for the nodes, whose
weights are differences from that point, the reference, and so keep their digits at any n.
"""
cimport cython
from libc.math cimport INFINITY, NAN, exp, fabs, floor, frexp, isnan, log, log1p
from libc.stdint cimport int64_t
from libc.stdlib cimport free, realloc

import numpy as np

from ssp_core.special cimport log_rising, rising_excess
from ssp_core.variates cimport Rng, Stream, exponential, uniform


cdef enum:
    ORDER = 16  # nodes of a Gauss rule; a block of no more whole numbers is summed as it is
    TERMS = 24  # of a polynomial, padded to a multiple of four
    BUDGET = 1 << 20  # evaluations of the density, for one state

# One Gauss rule resolves an interval across which the log density has at most this slope, or this
# bend. Each FAINTER by which the interval lies below the total, in logs, allows as much again.
cdef double RESOLVED_SLOPE = 11
cdef double RESOLVED_BEND = 7
cdef double FAINTER = 12


cdef struct Node:
    double v, log_weight
    # The interval that it stands for, which is empty at an atom, and a bound on the density there.
    double start, width, top
    int piece


cdef inline double evaluate(const double *terms, double z) noexcept nogil:
    """Horner's rule in four interleaved chains, which run side by side."""
    cdef double a = 0, b = 0
    cdef double c = 0, d = 0
    cdef double fourth = (z * z) * (z * z)
    cdef int i
    for i in range(TERMS - 4, -1, -4):
        a = a * fourth + terms[i]
        b = b * fourth + terms[i + 1]
        c = c * fourth + terms[i + 2]
        d = d * fourth + terms[i + 3]
    return (a + b * z) + (c + d * z) * (z * z)


cdef inline void divide(const double *terms, double z, double *chords) noexcept nogil:
    """The polynomial (p(x) - p(z)) / (x - z), which gives differences without cancellation."""
    cdef int i
    chords[TERMS - 1] = 0
    for i in range(TERMS - 1, 0, -1):
        chords[i - 1] = chords[i] * z + terms[i]


@cython.final
cdef class MixingDensity:
    """A prior in ascending pieces.

    Row i of `terms` holds the powers of a variable that runs from -1 to 1 across piece i, and
    `bends[i]` bounds the second differences due to those past the square. `tree` is a heap of
    bounds on log masses. `gauss[j]` has the nodes and log weights, on (0, 1), for 2**j numbers.
    """

    cdef double g
    cdef const double[::1] starts, widths, bends, errors, tree
    cdef const double[:, ::1] terms
    cdef const double[:, :, ::1] gauss

    def __init__(self, double discount, starts, widths, terms, bends, errors, tree, gauss):
        self.g = -discount
        self.starts = starts
        self.widths = widths
        self.terms = np.pad(terms, [(0, 0), (0, TERMS - terms.shape[1])])
        self.bends = bends
        self.errors = errors
        self.tree = tree
        self.gauss = gauss

    cdef inline bint joined(self, int left) noexcept nogil:
        """Whether this piece and the next are polynomials that meet."""
        return (
            self.widths[left] > 0 and self.widths[left + 1] > 0
            and self.errors[left] + self.errors[left + 1] == 0
            and self.starts[left] + self.widths[left] == self.starts[left + 1]
        )


@cython.final
@cython.auto_pickle(False)
cdef class Quadrature:
    """The nodes for one state and one thread, down to `depth` below the total, in logs."""

    cdef MixingDensity prior
    cdef double n, k, g, origin, depth
    # The likelihood is 0 before piece `first`, and of all starts it is highest at `likeliest`.
    cdef int first, likeliest
    cdef bint collecting
    cdef int64_t budget
    # The reference: the point that values are differences from, and the log prior there.
    cdef int ref_piece
    cdef double ref_v, ref_prior
    # Chords of the prior for the reference's piece and the one on each side of it; the
    # point that each starts from, and the log prior there, or NaN if it has no chords.
    cdef double chords[3][TERMS]
    cdef double[3] anchors, heights
    # The highest point, which the first pass finds.
    cdef int peak_piece
    cdef double peak_v, peak
    # The greatest log weight of a node, and of a node times its v.
    cdef double best, best_moment
    cdef Node *nodes
    cdef Py_ssize_t size, room

    def __init__(self, MixingDensity prior not None, double depth):
        self.prior = prior
        self.g = prior.g
        self.depth = depth

    def __dealloc__(self):
        free(self.nodes)

    cdef inline double start(self, int piece) noexcept nogil:
        return self.prior.starts[piece] - self.origin

    cdef inline double place(self, int piece, double v) noexcept nogil:
        cdef double width = self.prior.widths[piece]
        return 2 * (v - self.start(piece)) / width - 1 if width else 0

    cdef double log_ratio(self, double low, double high) noexcept nogil:
        """The log likelihood at `high`, less that at `low`; per unit of log t if g is 0."""
        if high <= low:
            return -self.log_ratio(high, low) if high < low else 0
        cdef double n = self.n
        cdef double k = self.k
        cdef double step = high - low
        cdef double scale = self.g if self.g else 1
        cdef double t = scale * (low + self.origin)
        cdef double dt = scale * step
        cdef double total
        # Each of the two forms loses digits where the other keeps them.
        if max(step, dt) <= n * min(1, n / t):
            total = log_rising(t, dt) - log_rising(t + n, dt)
            if self.g:
                return total + log_rising(low + 1 + k, step) - log_rising(low + 1, step)
            return total + (k + 1) * log1p(dt / t)
        total = rising_excess(t, n) - rising_excess(t + dt, n)
        if self.g:
            total += k * (log1p((k - 1) / (low + 1)) - log1p((k - 1) / (high + 1)))
            total += rising_excess(high + 1, k) - rising_excess(low + 1, k)
        return total - ((n - k) - (self.g == 0)) * log1p(dt / t)

    cdef inline double plain_prior(self, int piece, double v) noexcept nogil:
        if self.prior.widths[piece] == 0:
            return self.prior.terms[piece, 0]
        return evaluate(&self.prior.terms[piece, 0], self.place(piece, v))

    cdef inline double log_prior(self, int piece, double v) noexcept nogil:
        cdef int i = piece - self.ref_piece + 1
        if not 0 <= i < 3 or isnan(self.heights[i]):
            return self.plain_prior(piece, v) - self.ref_prior
        cdef double step = 2 * (v - self.anchors[i]) / self.prior.widths[piece]
        return self.heights[i] + step * evaluate(self.chords[i], self.place(piece, v))

    cdef void anchor(self, int piece, double v, double height) noexcept nogil:
        cdef int i = piece - self.ref_piece + 1
        self.anchors[i] = v
        self.heights[i] = height
        divide(&self.prior.terms[piece, 0], self.place(piece, v), self.chords[i])

    cdef void set_reference(self, int piece, double v) noexcept nogil:
        self.ref_piece = piece
        self.ref_v = v
        self.ref_prior = self.plain_prior(piece, v)
        if self.prior.widths[piece]:
            self.anchor(piece, v, 0)
        if piece > self.first and self.prior.joined(piece - 1):
            self.anchor(piece - 1, self.start(piece), self.log_prior(piece, self.start(piece)))
        if piece + 1 < self.prior.starts.shape[0] and self.prior.joined(piece):
            v = self.start(piece + 1)
            self.anchor(piece + 1, v, self.log_prior(piece, v))

    cdef double density(self, int piece, double v) noexcept nogil:
        cdef double value = self.log_prior(piece, v) + self.log_ratio(self.ref_v, v)
        self.budget -= 1
        if not self.collecting and value > self.peak:
            self.peak = value
            self.peak_piece = piece
            self.peak_v = v
        return value

    cdef inline double shortfall(self, double log_mass, double end) noexcept nogil:
        """How far a mass at v <= `end` falls short of mattering to the total or to the mean."""
        return min(self.best - log_mass, self.best_moment - log_mass - log(end))

    cdef void add(self, Node node) noexcept nogil:
        cdef void *larger
        if self.size == self.room:
            larger = realloc(self.nodes, (2 * self.room + 256) * sizeof(Node))
            if larger == NULL:
                self.budget = 0
                return
            self.nodes = <Node *>larger
            self.room = 2 * self.room + 256
        self.nodes[self.size] = node
        self.size += 1
        self.best = max(self.best, node.log_weight)
        self.best_moment = max(self.best_moment, node.log_weight + log(node.v))

    cdef void add_point(self, int piece, double v) noexcept nogil:
        cdef double value = self.density(piece, v)
        if self.collecting:
            self.add(Node(v, value, v, 0, 0, piece))

    cdef void add_gauss_nodes(
        self, int piece, double start, double width, double top
    ) noexcept nogil:
        cdef int i, level = <int>self.prior.gauss.shape[0]
        cdef double v, value, log_width = log(width)
        if self.g:
            frexp(width, &level)
        level = min(level, <int>self.prior.gauss.shape[0]) - 1
        for i in range(ORDER):
            v = start + width * self.prior.gauss[level, 0, i]
            value = self.density(piece, v) + self.prior.gauss[level, 1, i] + log_width
            self.add(Node(v, value if self.g else value - log(v), start, width, top, piece))

    cdef void bisect(
        self, int piece, double start, double width, double left, double right, double bend
    ) noexcept nogil:
        """`left` and `right` are the density at the ends; it may be curved by `bend`."""
        cdef double half = width / 2
        cdef double slope = fabs(right - left) / 2
        cdef double middle, top, below, difficulty
        cdef int i
        if self.budget <= 0 or start + width <= 0:
            return
        if self.g and width <= ORDER:
            for i in range(<int>max(-start, 0), <int>width):
                self.add_point(piece, start + i)
            return
        middle = self.density(piece, start + half) if start + half >= 0 else -INFINITY
        if start >= half:  # else the zero of the likelihood is too near to trust three points
            bend = max(bend, fabs(left - 2 * middle + right))
            top = max(max(left, right), middle) + max(bend - slope / 2, 0)
            if not self.collecting:
                # A reference within about 2 of the top will do; the other term is rounding.
                if top <= self.peak or bend < 2 + 1e-13 * (self.n + fabs(middle)):
                    return
            else:
                below = self.shortfall(top + log(width if self.g else width / start), start + width)
                if below > self.depth:
                    return
                difficulty = slope / RESOLVED_SLOPE + bend / RESOLVED_BEND
                if difficulty <= 1 + max(below, 0) / FAINTER or width < 1e-15 * start:
                    self.add_gauss_nodes(piece, start, width, top)
                    return
        if left > right or start < 0:
            self.bisect(piece, start, half, left, middle, bend / 4)
            self.bisect(piece, start + half, half, middle, right, bend / 4)
        else:
            self.bisect(piece, start + half, half, middle, right, bend / 4)
            self.bisect(piece, start, half, left, middle, bend / 4)

    cdef double bound(self, int index, int low, int high) noexcept nogil:
        """On the log mass of pieces `low` to `high` - 1, which are entry `index` of the tree."""
        if high <= self.first or low >= self.prior.starts.shape[0]:
            return -INFINITY
        if low <= self.likeliest <= high:
            return INFINITY
        cdef double nearest = self.start(low if low > self.likeliest else high)
        return self.prior.tree[index] - self.ref_prior + self.log_ratio(self.ref_v, nearest)

    cdef void descend(self, int index, int low, int high, double bound) noexcept nogil:
        cdef int last = min(high, <int>self.prior.starts.shape[0]) - 1
        cdef int middle = (low + high) // 2
        cdef double end = self.start(last) + self.prior.widths[last], left, right
        if bound == -INFINITY or (
            self.shortfall(bound, end) > self.depth if self.collecting else bound <= self.peak
        ):
            return
        if high - low > 1:
            left = self.bound(2 * index, low, middle)
            right = self.bound(2 * index + 1, middle, high)
            if right > left:
                self.descend(2 * index + 1, middle, high, right)
            self.descend(2 * index, low, middle, left)
            if not right > left:
                self.descend(2 * index + 1, middle, high, right)
        elif self.prior.widths[low] == 0:
            self.add_point(low, end)
        else:
            left = self.density(low, self.start(low)) if self.start(low) >= 0 else -INFINITY
            self.bisect(
                low, self.start(low), self.prior.widths[low], left, self.density(low, end),
                self.prior.bends[low],
            )

    cdef void locate(self) noexcept nogil:
        """Set `first` and `likeliest`. The likelihood is log-concave in log t: it has one peak."""
        cdef int low = 0
        cdef int high = <int>self.prior.starts.shape[0]
        cdef int middle
        while low < high:
            middle = (low + high) // 2
            if self.start(middle) + max(self.prior.widths[middle] - (self.g > 0), 0) < 0:
                low = middle + 1
            else:
                high = middle
        self.first = low
        high = <int>self.prior.starts.shape[0] - 1
        while low < high:
            middle = (low + high) // 2
            if self.log_ratio(max(self.start(middle), 0), self.start(middle + 1)) > 0:
                low = middle + 1
            else:
                high = middle
        self.likeliest = low

    cdef bint place_nodes(self, double n, double k) noexcept nogil:
        cdef int leaves = <int>self.prior.tree.shape[0] // 2
        self.n = n
        self.k = k
        self.origin = k if self.g else 0
        self.size = 0
        self.budget = BUDGET
        self.collecting = False
        self.locate()
        if self.first == self.prior.starts.shape[0]:
            return False
        self.ref_piece = self.peak_piece = self.first
        self.ref_v = self.peak_v = max(self.start(self.first), 0)
        self.ref_prior = 0
        self.peak = -INFINITY
        self.heights[0] = self.heights[1] = self.heights[2] = NAN
        self.descend(1, 0, leaves, INFINITY)

        self.set_reference(self.peak_piece, self.peak_v)
        self.collecting = True
        self.best = 0 if self.g else -log(n)  # the reference alone carries about this much
        self.best_moment = self.best + log(self.ref_v)
        self.descend(1, 0, leaves, INFINITY)
        return self.budget > 0 and self.size > 0

    cdef double log_total(self, bint times_v, double *error) noexcept nogil:
        """Of the weights, or of those times v. `error` grows by the error that the prior brings."""
        cdef double total = 0, uncertain = 0
        cdef double top = self.best_moment if times_v else self.best
        cdef double weight
        cdef Node *node
        for node in self.nodes[:self.size]:
            if node.v > 0 or not times_v:
                weight = exp(node.log_weight - top) * (node.v if times_v else 1)
                total += weight
                uncertain += weight * self.prior.errors[node.piece]
        if total > 0:
            error[0] += uncertain / total
        return top + log(total)

    cdef (double, double) neighbours(self, double seen) noexcept nogil:
        """What the nodes for n + 1 draws also give, by reweighing, of n draws and of n + 2.

        At n, where n - s k is `seen`: the variance of the unseen mass. At n + 2: the mean of
        t + s k, which holds if few of the nodes lie far above `seen`.
        """
        cdef double scale = self.g if self.g else 1
        cdef double whole_at_ref = seen + scale * self.ref_v
        cdef double total = 0, centre = 0
        cdef double within = 0, between = 0
        cdef double later = 0, later_moment = 0
        cdef double unseen, whole, weight, shift
        cdef Node *node
        for node in self.nodes[:self.size]:
            unseen = scale * node.v
            whole = seen + unseen
            weight = exp(node.log_weight - self.best)
            if weight > 0:
                later += weight / (whole + 1)
                later_moment += weight / (whole + 1) * unseen
                within += weight / (whole + 1) * unseen * (seen / whole)
                # Welford's update, on the share unseen / whole less its value at the reference.
                weight *= whole
                shift = seen / whole_at_ref * (scale * (node.v - self.ref_v) / whole) - centre
                between += weight * (total / (total + weight)) * shift * shift
                total += weight
                centre += weight / total * shift
        return (within + between) / total, later_moment / later

    def odds_at(self, int64_t n, int64_t k):
        """log(p_new / A), which is that of the mean of t + s k given (n + 1, k); and its error."""
        cdef double error = 0
        cdef double log_odds = self.log_odds(n, k, &error)
        return log_odds, error

    cdef double log_odds(self, int64_t n, int64_t k, double *error) noexcept nogil:
        if not self.place_nodes(n + 1.0, k):
            error[0] = INFINITY
            return 0
        return self.log_total(True, error) - self.log_total(False, error) + log(self.g or 1)

    def fill(self, const int64_t[::1] n, const int64_t[::1] k, double[:, :] out):
        """The two results of `odds_at`, a row each; and if there are four rows, `neighbours`."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(n.shape[0]):
                out[1, i] = 0
                out[0, i] = self.log_odds(n[i], k[i], &out[1, i])
                if out.shape[0] == 4:
                    out[2, i], out[3, i] = self.neighbours((n[i] - k[i]) + k[i] * (1 + self.g))

    def integrate(self, double n, double k):
        """A point v, the log of V(n, k) over the likelihood at v, and a relative error."""
        cdef double error = 0, total = 0
        with nogil:
            if self.place_nodes(n, k):
                self.log_total(True, &error)
                total = self.log_total(False, &error) + self.ref_prior
            else:
                error = INFINITY
                self.size = 0
        return self.ref_v, total if self.g else total + log(self.ref_v), error

    def weighted_nodes(self):
        """The nodes v of the last state, and their weights, which sum to one."""
        values = np.empty((2, self.size))
        cdef double[:, ::1] out = values
        cdef Py_ssize_t i
        for i in range(self.size):
            out[0, i] = self.nodes[i].v
            out[1, i] = exp(self.nodes[i].log_weight - self.best)
        return values[0], values[1] / values[1].sum()

    def slices(self, double count):
        """As `weighted_nodes`, with each interval that holds much mass cut into thin slices."""
        points, weights = self.weighted_nodes()
        parts = []
        cdef Py_ssize_t i = 0, size
        cdef Node node
        while i < self.size:
            node = self.nodes[i]
            size = ORDER if node.width else 1
            places = points[i:i + size]
            masses = weights[i:i + size]
            i += size
            cuts = int(count * masses.max()) * ORDER
            if node.width and cuts:
                cuts = min(1 << cuts.bit_length(), node.width) if self.g else cuts
                places = node.start + (np.arange(cuts) + 0.5) * (node.width / cuts)
                places -= 0.5 if self.g else 0
                logs = np.array([self.within(&node, v) for v in places])
                masses = np.exp(logs - node.top) * (masses.sum() / np.exp(logs - node.top).sum())
            parts.append((places, masses))
        return np.hstack(parts)

    cdef inline double within(self, const Node *node, double v) noexcept nogil:
        """The log density per unit of v, on the scale of the node's `top`."""
        cdef double value = self.log_prior(node.piece, v) + self.log_ratio(self.ref_v, v)
        return value if self.g else value - log(v / node.start)

    cdef double draw_near(self, Rng *rng, const Node *node) noexcept nogil:
        cdef double v
        while node.width:
            v = node.width * uniform(rng)
            v = node.start + (floor(v) if self.g else v)
            if self.within(node, v) > node.top + 0.5 - exponential(rng):  # 0.5 is a safety margin
                return v
        return node.v

    def draw(self, Stream stream not None, const int64_t[::1] picks):
        """For each index of a node, an exact draw of v from the interval that it stands for."""
        draws = np.empty(picks.shape[0])
        cdef double[::1] out = draws
        cdef Py_ssize_t i
        with nogil:
            for i in range(picks.shape[0]):
                out[i] = self.draw_near(&stream.rng, &self.nodes[min(picks[i], self.size - 1)])
        return draws
