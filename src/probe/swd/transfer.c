/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DP and AP transfers over shifted bits: posted reads, and resuming after WAIT. */
#include "probe/swd/swd.h"

#include "base/array.h"
#include "base/clock.h"

#define AP_READ (CYC_REQUEST_AP | CYC_REQUEST_READ)
#define ABORT_CLEAR_OVERRUN 0x10U

#define LINE_RESET_CLOCKS 56
/* The port needs clocks after the last transfer to finish it. */
#define CLOSING_CLOCKS 8

#define MIN_STRIDE 8
#define MAX_STRIDE (8 * CYC_SWD_MAX_BYTES / CYC_SWD_TRANSFER_CLOCKS)
#define MAX_IDLE_CLOCKS 64
/* Equal reads are worth shielding when more of them are left than this, and than would get through bare. */
#define MIN_SHIELDED_READS 4

/* A request that gets WAIT is repeated at least this often, and for at least this long. */
#define STALLS 48
#define STALL_NS (10 * CYC_NS_PER_MS)

/* The steps that one shift carries. */
struct flight {
	size_t count;
	size_t start; /* the clock of the first */
	/* Each is followed by an ABORT that clears the overrun, so that a WAIT costs that one read and not
	 * all behind it. Only for equal reads: the nth that succeeds is the nth step, whichever it was. */
	bool shielded;
};

static size_t post_reads(const struct cyc_transfer *transfers, size_t count, struct cyc_transfer *steps)
{
	struct cyc_transfer collect = { .request = DP_RDBUFF | CYC_REQUEST_READ };
	size_t used = 0;

	for (size_t i = 0; i < count; i++) {
		const bool is_posted = (transfers[i].request & AP_READ) == AP_READ;

		if (collect.into && !is_posted)
			steps[used++] = collect;
		steps[used] = transfers[i];
		if (is_posted)
			steps[used].into = collect.into;
		used++;
		collect.into = is_posted ? transfers[i].into : NULL;
		collect.access = transfers[i].access;
	}
	/* After a write too: it is buffered, and its bus error shows only on a later transfer. */
	if (count && transfers[count - 1].request & CYC_REQUEST_AP)
		steps[used++] = collect;
	return used;
}

static size_t count_equal_reads(const struct cyc_transfer *steps, size_t count)
{
	size_t equal = 0;

	while (equal < count && (steps[equal].request & AP_READ) == AP_READ &&
	       steps[equal].request == steps[0].request)
		equal++;
	return equal;
}

static size_t clocks_of(const struct cyc_swd *swd, const struct flight *flight,
			const struct cyc_transfer *step)
{
	if (flight->shielded)
		return (size_t)2 * CYC_SWD_TRANSFER_CLOCKS;
	return CYC_SWD_TRANSFER_CLOCKS + (step->request & CYC_REQUEST_AP ? swd->idle_clocks : 0);
}

/* Without overrun detection a refused write has no data phase, and the port has taken its data for a broken
 * request. Only a line reset brings it back. */
static void put_resynchronisation(struct cyc_swd *swd)
{
	cyc_swd_put(&swd->bits, UINT64_MAX, LINE_RESET_CLOCKS);
	cyc_swd_put_idle(&swd->bits, CLOSING_CLOCKS);
	if (swd->adi.target_id)
		cyc_swd_put_transfer(&swd->bits, DP_TARGETSEL, swd->adi.target_id);
	cyc_swd_put_transfer(&swd->bits, DP_DPIDR | CYC_REQUEST_READ, 0);
}

static struct flight put_flight(struct cyc_swd *swd, const struct cyc_transfer *steps, size_t count)
{
	struct cyc_swd_bits *bits = &swd->bits;
	const size_t equal = count_equal_reads(steps, count);
	struct flight flight = {
		.shielded = swd->detects_overruns && swd->stride < MAX_STRIDE / 16 &&
			    equal > CYC_MAX(MIN_SHIELDED_READS, swd->stride / 2),
	};

	count = flight.shielded ? equal : CYC_MIN(count, swd->detects_overruns ? swd->stride : 1);
	bits->count = 0;
	if (swd->overrun && !swd->detects_overruns)
		put_resynchronisation(swd);
	if (swd->overrun)
		cyc_swd_put_transfer(bits, DP_ABORT, ABORT_CLEAR_OVERRUN);
	flight.start = bits->count;
	for (; flight.count < count; flight.count++) {
		const struct cyc_transfer *step = &steps[flight.count];
		const size_t end = bits->count + clocks_of(swd, &flight, step);

		if (end + CLOSING_CLOCKS > 8 * swd->max_bytes)
			break;
		cyc_swd_put_transfer(bits, step->request, step->value);
		if (flight.shielded)
			cyc_swd_put_transfer(bits, DP_ABORT, ABORT_CLEAR_OVERRUN);
		cyc_swd_put_idle(bits, end - bits->count);
	}
	cyc_swd_put_idle(bits, CLOSING_CLOCKS);
	return flight;
}

/* Idle clocks give a slow bus time to finish, and a short stride wastes less behind a WAIT. */
static void adapt(struct cyc_swd *swd, const struct flight *flight, size_t done)
{
	if (done == flight->count) {
		swd->stride = CYC_MIN(swd->stride + done, MAX_STRIDE);
		swd->idle_clocks -= swd->idle_clocks && done >= MIN_STRIDE;
	} else if (!flight->shielded) {
		swd->stride = CYC_MAX((swd->stride + 2 * done) / 3, MIN_STRIDE);
		/* A rare WAIT costs less than idle clocks after every access. */
		if (done < MAX_STRIDE / 16)
			swd->idle_clocks = CYC_MIN(swd->idle_clocks + 8, MAX_IDLE_CLOCKS);
	}
}

/* Takes the data of the steps that ran, and counts them in *done. *ack is what stopped the rest. */
static int take_flight(struct cyc_swd *swd, const struct flight *flight, const struct cyc_transfer *steps,
		       size_t *done, uint32_t *ack, struct cyc_error *err)
{
	size_t at = flight->start;

	for (size_t i = 0; i < flight->count; at += clocks_of(swd, flight, &steps[i++])) {
		const struct cyc_transfer *step = &steps[*done];

		*ack = cyc_swd_get_ack(&swd->bits, at);
		swd->adi.link.waits += *ack == CYC_ACK_WAIT;
		if (*ack == CYC_ACK_WAIT && flight->shielded)
			continue;
		if (*ack != CYC_ACK_OK)
			break;
		if (step->into && !cyc_swd_get_data(&swd->bits, at, step->into))
			return cyc_fail(err, CYC_NO_TARGET,
					"data from the target has a parity error; shorten the wires or lower "
					"--speed");
		if (step->request == DP_CTRL_STAT)
			swd->detects_overruns = step->value & CTRL_ORUNDETECT;
		++*done;
	}
	swd->overrun = *ack == CYC_ACK_WAIT;
	return 0;
}

/* *done counts the steps that ran. */
static int run_steps(struct cyc_swd *swd, size_t count, size_t *done, uint32_t *ack, struct cyc_error *err)
{
	uint64_t moved_ns = cyc_clock_now();

	for (uint32_t stalls = 0; *done < count;) {
		const struct cyc_transfer *steps = swd->steps + *done;
		const struct flight flight = put_flight(swd, steps, count - *done);
		size_t taken = 0;
		int status = swd->shift(swd, &swd->bits, err);

		if (status == CYC_BUSY)
			continue;
		if (!status)
			status = take_flight(swd, &flight, steps, &taken, ack, err);
		*done += taken;
		if (status || (*ack != CYC_ACK_OK && *ack != CYC_ACK_WAIT))
			return status;
		adapt(swd, &flight, taken);
		if (taken) {
			stalls = 0;
			moved_ns = cyc_clock_now();
		} else if ((stalls += flight.shielded ? (uint32_t)flight.count : 1) >= STALLS &&
			   cyc_clock_now() - moved_ns > STALL_NS) {
			break;
		}
	}
	return 0;
}

int cyc_swd_transfer(struct cyc_swd *swd, const struct cyc_transfer *transfers, size_t count,
		     struct cyc_batch *batch, struct cyc_error *err)
{
	const size_t step_count = post_reads(transfers, count, swd->steps);
	uint32_t ack = CYC_ACK_OK;
	size_t done = 0;
	const int status = run_steps(swd, step_count, &done, &ack, err);

	if (!status && done == step_count)
		return 0;

	/* A bus error shows on the step after the one that met it. */
	const size_t reached = swd->steps[done ? done - 1 : 0].access;

	if (batch)
		batch->completed = reached;
	return status ? status : cyc_adi_fail(ack, batch ? &batch->accesses[reached] : NULL, err);
}

static int wire_transfer(struct cyc_adi *adi, const struct cyc_transfer *transfers, size_t count,
			 struct cyc_error *err)
{
	return cyc_swd_transfer((struct cyc_swd *)adi, transfers, count, NULL, err);
}

static int wire_sequence(struct cyc_adi *adi, const uint8_t *levels, size_t count, struct cyc_error *err)
{
	struct cyc_swd *swd = (struct cyc_swd *)adi;

	/* The port that wakes may have lost its power since we set it up. */
	swd->detects_overruns = swd->overrun = false;
	swd->bits.count = 0;
	for (size_t i = 0; i < count; i += 8)
		cyc_swd_put(&swd->bits, levels[i / 8], CYC_MIN(count - i, 8));
	return swd->shift(swd, &swd->bits, err);
}

static int wire_select_target(struct cyc_adi *adi, uint32_t id, struct cyc_error *err)
{
	struct cyc_swd *swd = (struct cyc_swd *)adi;

	swd->bits.count = 0;
	cyc_swd_put_transfer(&swd->bits, DP_TARGETSEL, id);
	cyc_swd_put_idle(&swd->bits, CLOSING_CLOCKS);
	return swd->shift(swd, &swd->bits, err);
}

void cyc_swd_init(struct cyc_swd *swd)
{
	static const struct cyc_wire_ops wire_ops = {
		.sequence = wire_sequence,
		.select_target = wire_select_target,
		.transfer = wire_transfer,
	};

	swd->adi.wire = &wire_ops;
	swd->adi.detect_overruns = true;
	swd->adi.link.info.counts_waits = true;
	swd->stride = MAX_STRIDE;
	for (size_t i = 0; i < CYC_COUNT(swd->polls); i++)
		swd->polls[i] = 1;
}

void cyc_swd_release(struct cyc_swd *swd)
{
	const struct cyc_transfer power_only = { .request = DP_CTRL_STAT, .value = CTRL_POWER_REQUESTS };
	struct cyc_error ignored;

	if (swd->detects_overruns && !cyc_adi_detach(&swd->adi))
		cyc_swd_transfer(swd, &power_only, 1, NULL, &ignored);
}
