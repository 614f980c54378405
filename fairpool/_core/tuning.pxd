# The numbers that steer the solvers. Each can change how many passes a search takes, or whether it
# converges. None can make a bound wrong: the allowances for rounding, which could, stand beside the
# formulas that they protect. The one loss with numbers of its own has them in csrc/losses.h.
#
# They are working values, not optima. Each heading names the script that shows what a change does:
# bench/stress.py counts the awkward problems that converge, and bench/speed.py times its sections.
#
# The quoted text is what the C compiler sees, so each name costs no more than a bare number.

cdef extern from * nogil:

    # ---- Stopping (bench/stress.py) ----

    # A fit's default budget of passes over the rows.
    const Py_ssize_t MAX_FIT_PASSES "1000"
    # A fit has stalled after this many passes without a gain.
    const Py_ssize_t FIT_PATIENCE "100"
    # Where huge scores make the loss a hinge, a supremum can climb for long before its gap narrows.
    const Py_ssize_t SUPREMUM_PATIENCE "300"
    # For a fit, a gain is this many rounding allowances.
    const double LEAST_GAIN_IN_NOISE "10.0"
    # For a supremum, it is one part in this many of the gap, or of the rise from the centre.
    const double LEAST_GAIN_PARTS "100.0"
    # A fit's gap of this many rounding allowances cannot be closed further.
    const double LEAST_GAP_IN_NOISE "3.0"
    # A centre is deep enough once its gap is one part in this many of its slack.
    const double CENTRE_GAP_PARTS "100.0"
    # Without a radius the gap is an estimate, so it must fall to one part in this many of the aim.
    const double DECREMENT_PARTS "4.0"

    # ---- Judging a step (bench/stress.py) ----

    # A step need only beat the worst of this many recent points.
    enum: RECENT_POINTS "3"
    # It must do so by this share of the gain that the model predicted (Armijo's condition).
    const double SUFFICIENT_GAIN "1e-4"
    # After this many moves, and again after as many more, leaps are switched on or off.
    const Py_ssize_t MOVES_PER_SPELL "20"
    # How far past the threshold a supremum's step may land, in units of the centre's slack.
    const double MAX_OVERSHOOT "100.0"
    # Height is priced at this share of the tilt, so that regaining the threshold counts as a gain.
    const double PRICE_DISCOUNT "0.9"
    # A retreat keeps between these shares of the step.
    const double SHORTEST_RETREAT "0.1"
    const double LONGEST_RETREAT "0.5"
    # After this many retreats in a row the model is distrusted: an old Hessian is replaced, and
    # further retreats are the shortest.
    const Py_ssize_t TRUSTED_RETREATS "2"

    # ---- The groups' weights in the Hessian (bench/stress.py) ----

    # A group that spoils a step has its weight multiplied by this, to shorten steps that harm it.
    const double SPOILER_GROWTH "2.0"
    # It also gains this multiple of its share in the spoiling, so that a weight of 0 can grow.
    const double SPOILER_SEED "1e-5"
    # It is raised to at most this multiple of that share, which spares the groups that had none.
    const double SPOILER_CAP "1e3"
    # Each step that needs no retreat keeps this share of the raised weights.
    const double SPOILER_DECAY "0.6"
    # Without a ball, each group keeps this share of its malfare weight. Nothing else bounds a step
    # along features that the worst groups lack.
    const double LEAST_GROUP_WEIGHT "1e-4"
    # A minimax centre may rest on few groups, but the others curve the boundary too. A region's
    # first Hessian takes these shares of the centre's multipliers and of the malfare's weights.
    const double CENTRE_MULTIPLIER_SHARE "0.9"
    const double CENTRE_WEIGHT_SHARE "0.1"
    # At p = 1, a group that is clamped at the centre but not at the boundary starts as a spoiler,
    # with this share of its weight. Without that, the first step overshoots about twofold.
    const double LATENT_WEIGHT_SHARE "0.5"
    # When the total weight changes, the Hessian is rescaled only by a factor between these.
    const double LEAST_RESCALING "1e-3"
    const double MOST_RESCALING "1e3"
    # The model is solved up to this many times, until that factor lies between the next two.
    const int MAX_MODEL_SOLVES "3"
    const double LEAST_SETTLED_RESCALING "0.8"
    const double MOST_SETTLED_RESCALING "1.25"

    # ---- Keeping the Hessian definite (bench/stress.py) ----

    # The diagonal grows by this share: just enough for collinear features in floating point.
    const double RELATIVE_RIDGE "1e-12"
    # Where the loss is flat, a ridge makes crossing the ball cost a negligible amount. For a fit
    # that is one part in this many of the tolerance, and for a supremum this share of the slack.
    const double NEGLIGIBLE_TOLERANCE_PARTS "100.0"
    const double NEGLIGIBLE_SLACK_SHARE "1e-7"
    # Without a ball, that ridge is this share of the feature's mean square.
    const double UNBOUNDED_RIDGE "1e-20"
    # Floors on the ridge and on a region's slack, whose reciprocals must stay finite.
    const double LEAST_RIDGE "1e-280"
    const double LEAST_SLACK "1e-200"
    # A step whose modelled curvature is under this share of the rounding allowance teaches nothing.
    const double LEAST_CURVATURE_IN_NOISE "1e-12"
    # The first step rescales the whole Hessian, if by a factor between these.
    const double LEAST_FIRST_RESCALING "0.1"
    const double MOST_FIRST_RESCALING "10.0"
    # That factor is a mean over the step, and this power carries it on towards the step's end.
    const double FIRST_RESCALING_POWER "1.1"
    # An update keeps at least this share of the curvature along its step (Powell's damping).
    const double LEAST_CURVATURE_KEPT "0.1"
    # It takes the curvature at the step's end, if the step's own is this many rough allowances.
    const double CUBIC_CURVATURE_IN_NOISE "1e4"
    # That is kept between these shares of the step's mean, since a cubic fits a long step badly.
    const double LEAST_ENDING_CURVATURE "0.3"
    const double MOST_ENDING_CURVATURE "2.0"

    # ---- The model at one point (bench/stress.py) ----

    # From this p on, every group has a plane of its own.
    const double NEARLY_MINIMAX "16.0"
    # The cap on the malfare's curvature. Beyond it, planes describe a corner better.
    const double STIFFEST "1e8"
    # Room for planes that mix the groups: so many a group, and so many in all.
    const Py_ssize_t MIXED_PLANES_PER_GROUP "8"
    const Py_ssize_t MAX_MIXED_PLANES "128"
    # Another plane is laid if the model misses by more than this share of its quadratic term.
    const double TOLERATED_MISS "0.1"
    # A linearised risk may lose at most this share of its value.
    const double MAX_RISK_FALL "0.9"
    # Planes that differ by one part in this many of the rounding allowance are level.
    const double PLANE_NOISE_PARTS "16.0"
    # Too many tied planes are spread over this many rounding allowances.
    const double TIE_SPREAD_IN_NOISE "1e4"

    # ---- The active-set solver (bench/stress.py) ----

    # Its budget of iterations: so many, and so many more for each feature and working plane.
    const Py_ssize_t BASE_ITERATIONS "100"
    const Py_ssize_t ITERATIONS_PER_CONSTRAINT "10"
    # Room for working planes beyond one a feature, since dependent ones can tie as well.
    const Py_ssize_t SPARE_WORKING_PLANES "8"
    # A round that gains under this share of the squared gradient is fruitless. The solver stops
    # after one such round a plane, and this many more.
    const double FRUITLESS_GAIN "1e-27"
    const Py_ssize_t SPARE_FRUITLESS_ROUNDS "2"
    # A relative difference below this is rounding, and neither adds nor drops a constraint.
    const double TIED "1e-13"
    # A vector that keeps less than this share of its length when projected lay in the span.
    const double DEPENDENT "1e-11"
    # Rounding leaves nothing of a pivot below this share of its diagonal entry.
    const double SMALLEST_PIVOT "1e-14"
    # A factor that follows an update is made anew if a pivot's square keeps less than this share.
    const double LEAST_PIVOT_KEPT "1e-4"
    # This share of the direction counts as free, to keep the tilt finite at a vertex.
    const double LEAST_CLIMB "1e-10"
    # A zero coordinate is freed if its urge to move is this share of the strongest. On the ball's
    # boundary most would return to zero, so fewer are freed there.
    const double FREEING_SHARE_ON_BOUNDARY "0.5"
    const double FREEING_SHARE_INSIDE "0.05"
    # The pieces that the cut ball's support tries. Each gives a valid bound.
    const int MAX_SUPPORT_PIECES "64"

    # ---- Changing many coordinates at once (bench/speed.py suprema fits) ----

    # A new factor costs as much as dropping so many coordinates singly, and this share of the face.
    const double LEAST_JUMP "3.0"
    const double LEAST_JUMP_SHARE "0.02"
    # Adding one is cheaper than dropping one, so it takes this share of the face.
    const double REFACTORISING_SHARE "0.15"
    # Jumps can cycle, since each changes the tilt, so a solve makes at most this many.
    const int MAX_JUMPS "8"
    # Among collinear features most jumps are refused, so each refusal multiplies the wait by this.
    const Py_ssize_t WALK_GROWTH "4"

    # ---- A fit's Hessians (bench/speed.py fits) ----

    # A sample good enough to steer by: so many rows, and so many more a feature.
    const Py_ssize_t SAMPLE_ROWS "1024"
    const Py_ssize_t SAMPLE_ROWS_PER_FEATURE "64"
    # A quadratic loss takes the exact Hessian, which saves passes, if it costs under this many.
    const double EXACT_HESSIAN_PASSES "20.0"
    # A sample lacks a feature if its curvature is under this share of the feature's mean square.
    const double SUSPECT_CURVATURE "1e-9"
    # It lacks a combination if a step's predicted gain is under this share of its squared length.
    const double SUSPECT_GAIN "1e-4"

    # ---- A wide fit's steps (bench/speed.py wide-fits) ----

    # A search gives up a direction, and the secants behind it, after shortening the step so often.
    const int MAX_WIDE_RETREATS "30"
    # It keeps between so many secants. Their steps may have so many entries in all, and one more
    # for so many that a pass reads, so that they cost little time or memory beside the rows.
    const Py_ssize_t FEWEST_SECANTS "3"
    const Py_ssize_t MOST_SECANTS "16"
    const Py_ssize_t SPARE_SECANT_ENTRIES "4096"
    const Py_ssize_t ENTRIES_PER_SECANT_ENTRY "8"
    # The columns' curvatures are measured ever more seldom, but at least once in so many moves.
    const Py_ssize_t MOVES_PER_MEASUREMENT "16"
    # A column's variance counts as at least this share of its mean square, which rounding hides.
    const double LEAST_SPREAD "1e-10"
    # A gap counts on this share of the mean score's curvature, which was measured some moves ago.
    const double TRUSTED_CURVATURE "0.01"
    # Without a penalty, a step aims to move a score by at most this much through one coefficient,
    # beyond doubling it. From 1 to 1,000, sparse tables that nearly separate fit about as quickly.
    const double LONGEST_LEAP "10.0"
    # From this share of the radius on, a step minds the ball's corners.
    const double BOUNDARY_SHARE "0.999"
    # The ball's price is first sought above this share of its last value.
    const double PRICE_GUESS "0.95"
    # A coefficient at 0 may soon move if its slope is this share of what would move it now.
    const double NEARLY_MOVING "0.8"
    # A pass is summed in at most this many parts, with about this many entries a column in each,
    # so that adding the parts up costs little beside the pass.
    const Py_ssize_t MAX_SWEEP_PARTS "16"
    const Py_ssize_t PART_ENTRIES_PER_COLUMN "16"

    # ---- A wide fit with a large power (bench/stress.py) ----

    # The softened power starts at the first. Up to the second, it doubles whenever an adjustment
    # of the weights has left more than this share of the mismatch.
    const double FIRST_SOFT_POWER "8.0"
    const double LAST_SOFT_POWER "1e5"
    const double SLOW_MISMATCH "0.5"
    # The weights are adjusted once a step gains under this share of what that would.
    const double ADJUSTING_GAIN "1e-3"
    # They stay as they are while the mismatch is under one part in this many of the tolerance.
    const double MISMATCH_PARTS "4.0"
    # An adjustment leaves a group this share of its weight, and at least this weight. A group
    # that counts for nothing is soon the worst, and would take many adjustments to recover.
    const double LEAST_WEIGHT_KEPT "0.01"
    const double LEAST_SOFT_WEIGHT "1e-14"

    # ---- A supremum's passes (bench/speed.py suprema) ----

    # A search makes at most this many passes in single precision.
    const Py_ssize_t MAX_ROUGH_PASSES "12"
    # It makes them only while their rounding is under one part in this many of the slack.
    const double ROUGH_NOISE_PARTS "1000.0"
    # A point whose gap is forecast within this many tolerances may be the last, so it is exact.
    const double EXACT_WITHIN_TOLERANCES "3.0"
    # The finest relative tolerance that single precision can judge.
    const double FINEST_ROUGH_RTOL "1e-5"
    # Quadratic risks keep a Hessian a group, if those are at most this many times the rows' size.
    const Py_ssize_t GROUP_HESSIANS_PER_TABLE "2"
    # These replace a pass while their rounding is under this share of `rtol` times the slack.
    const double EXPANSION_NOISE_SHARE "1e-2"
    # Most searches end within this many passes, so a new Hessian waits some passes longer than its
    # cost suggests. In a longer search it comes some passes sooner.
    const Py_ssize_t SHORT_SEARCH_PASSES "16"
    const double SHORT_SEARCH_HESSIAN_DELAY "4.0"
    const double LONG_SEARCH_HESSIAN_LEAD "1.0"
    # The passes of a short search are mostly rough, and so many of them cost one exact pass.
    const double ROUGH_PASSES_PER_PASS "2.0"
    # Rows are sorted by their zeros if this share of the tiles' entries is zero. With fewer, the
    # narrower tiles would not repay a second copy.
    const double COMPACTING_ZERO_SHARE "0.4"
    # Sorting goes through a dense copy, and cannot notice Ctrl-C. Up to this size, that copy is an
    # eighth of a gigabyte and takes under a second.
    const Py_ssize_t MAX_COMPACTED_ENTRIES "(1 << 24)"
    # The doubles that one thread's searches may hold together.
    const Py_ssize_t LANE_DOUBLES "(1 << 24)"

    # ---- Costs and threads (bench/speed.py fits suprema growth) ----

    # In multiply-adds: a row's exponential and division, and a search apart from its passes.
    const int LOSS_COST "24"
    const double SEARCH_COST "1e4"
    # A Hessian is built in blocks, which costs as much as this many more columns.
    const int HESSIAN_EXTRA_COLUMNS "8"
    # Packing an entry takes about as long as this many multiply-adds.
    const int PACKING_COST "16"
    # A long group's quadratic is summed in pieces, which threads can share. Each has a matrix, so
    # it has enough rows to outweigh that many times over.
    const int PIECE_ROWS "2048"
    const int PIECE_ROWS_PER_FEATURE "32"
    # From so many on it is at least halved, since a majority would leave the other threads idle.
    const int HALVED_ROWS_PER_FEATURE "8"
    # Below this many multiply-adds each, waking a thread costs more than it saves.
    const double OPERATIONS_PER_THREAD "2e5"
    # A row's terms under one of the anchored bound's picks take about as long as this many.
    const double OPERATIONS_PER_PICK "50.0"
    # Solving one cell's inequality takes about as long as this many.
    const double OPERATIONS_PER_ROOT "5e3"
    # Threads are waiting for each other if they take this much longer than work at this slow rate.
    const double STARVED_SECONDS "2e-3"
    const double SLOW_OPERATIONS_PER_SECOND "5e8"
    # Work then pauses its threads for so many seconds, and for longer each time that it recurs
    # (bench/speed.py busy). From so many multiply-adds on, one wait matters too little for that.
    const double FIRST_PAUSE "0.02"
    const double PAUSE_GROWTH "4.0"
    const double LONGEST_PAUSE "1.0"
    const double LONG_OPERATIONS "2e8"
    # The chunks that threads share between two barriers.
    const Py_ssize_t MAX_WAVE "512"
    # A Hessian is summed in at most this many parts, with about this many rows a feature in each,
    # so that the parts together stay well below the size of the rows.
    const Py_ssize_t MAX_HESSIAN_PARTS "16"
    const Py_ssize_t PART_ROWS_PER_FEATURE "32"

    # ---- The anchored bound's search among its candidates (bench/widths.py) ----

    # It follows the leads that it expects to come within this many nats of the best candidate.
    # A costly candidate lies in a rougher landscape, so each nat of its cost adds to the margin.
    const double MARGIN "1.5"
    const double MARGIN_PER_NAT "0.4"
    # Each further pick costs a pass over the group's rows, and gains less. These are the fewest and
    # the most picks, and the rows that their passes may add up to.
    const Py_ssize_t FEWEST_PICKS "3"
    const Py_ssize_t MOST_PICKS "24"
    const Py_ssize_t PICKED_ROWS "100000"
    # Beyond the fewest, a pick must be within this many nats of the best.
    const double PICKED_MARGIN "4.0"
    # Those passes take so many rows at a time, which stay in the first-level cache.
    const Py_ssize_t SUMMED_ROWS "256"
    # It tries at most this many shapes for a group and a majorant.
    const Py_ssize_t MOST_TRIALS "48"
    # This stands for ln(1/α), so that the choice does not depend on δ.
    const double USUAL_BUDGET "5.0"
    # An end is not searched if it would be trivial with no noise, and with this many nats spared.
    const double HOPED_NATS "2.0"
    # The share of a penalty that is expected to grow with the noise. A row gives up only once.
    const double GROWING_PENALTY "0.4"
    # A search takes about as long as this many passes of one pick over its rows.
    const double USUAL_TRIALS "20.0"

    # ---- Noticing Ctrl-C (tests/test_process.py; the cost shows in bench/speed.py fits) ----

    # The time between two looks, each of which takes the GIL.
    const double POLL_SECONDS "0.05"
    # Loops read the clock once in so many chunks, rows of a matrix, or active-set iterations.
    const Py_ssize_t CHUNKS_PER_POLL "16"
    const Py_ssize_t MATRIX_ROWS_PER_POLL "64"
    const Py_ssize_t ITERATIONS_PER_POLL "8"
    # On a face of up to this many coordinates, the active-set solver ends soon without looking.
    const Py_ssize_t SMALL_FACE "256"
    # Tiles times features in a chunk: few enough that its Hessian is soon done.
    const Py_ssize_t COLUMNS_PER_CHUNK "8192"
