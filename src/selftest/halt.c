/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of what a stop does to the cycle counter. */
#include "selftest/check.h"
#include "target/comparators.h"
#include "target/stops/calibrate.h"

#define PLACES 4
#define PLACE_ATTEMPTS 16
#define STRETCHES 6
#define PASSES 6
/* What a pipeline that has been emptied may cost or save. */
#define FEW_CYCLES 4
/* No instruction is at an odd address. */
#define NO_PC 0xffffffffU
#define SETTLING_READS 8

int cyc_selftest_halt_counter(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_selftest_stop stop;
	uint32_t later = 0;
	int status = cyc_selftest_halt(test, &stop, err);

	cyc_clock_sleep_until(cyc_clock_now() + CYC_NS_PER_MS);
	if (!status)
		status = cyc_target_read(test->target, DWT_CYCCNT, &later, 1, err);
	if (status)
		return status;
	cyc_selftest_saw(test, "runs", json_boolean(later != stop.cyccnt));
	if (later == stop.cyccnt)
		return cyc_selftest_find(test, CYC_FINDING_OK, "stands still in a halt");
	return cyc_selftest_find(test, CYC_FINDING_FAIL, "runs on in a halt, so --method halt is refused");
}

/* An ST-Link selects registers before it is known that the core has halted. */
int cyc_selftest_register_select(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_batch_write(&batch, DCRDR, NO_PC);
	cyc_batch_write(&batch, DCRSR, CYC_REG_PC);
	cyc_batch_read_repeated(&batch, DEMCR, SETTLING_READS);

	const uint32_t *value = cyc_batch_read(&batch, DCRDR);
	int status = cyc_target_run(test->target, &batch, err);

	if (!status)
		status = cyc_target_poll(test->target, err);
	if (status)
		return status;
	if (test->target->state.halted)
		return cyc_selftest_find(test, CYC_FINDING_FAIL,
					 "the core halted; an ST-Link's timings may have extra stops");
	cyc_selftest_saw(test, "acts", json_boolean(*value != NO_PC));
	if (*value == NO_PC)
		return cyc_selftest_find(test, CYC_FINDING_OK, "a running core ignores it");
	return cyc_selftest_find(test, CYC_FINDING_LIMIT,
				 "a running core acts on it; such values are never used");
}

/* From one stop to a breakpoint at an address. *cycles counts only if stop->came. */
static int hop(struct cyc_selftest *test, uint32_t address, struct cyc_selftest_stop *stop, uint32_t *cycles,
	       struct cyc_error *err)
{
	const uint32_t start = stop->cyccnt;
	const int status = cyc_selftest_nudge(test, &address, stop, err);

	stop->came &= stop->pc == address;
	*cycles = stop->cyccnt - start;
	return status;
}

struct overheads {
	struct cyc_extremes all;
	uint32_t places;
	bool varies;   /* at one place */
	bool deceives; /* and had been steady for as long as the halt method checks */
};

/* As a job does, and then as long again. */
static int calibrate(struct cyc_selftest *test, struct overheads *overheads, struct cyc_error *err)
{
	struct cyc_overhead *here = &test->stops.overhead;

	*here = (struct cyc_overhead){ 0 };

	int status = cyc_stops_calibrate(&test->stops, CYC_LONG_CALIBRATION, err);
	const bool seemed_steady = here->least == here->most;

	if (!status && test->stops.stop.halted)
		status = cyc_stops_calibrate(&test->stops, CYC_LONG_CALIBRATION, err);
	if (status || !test->stops.stop.halted || !here->resumes)
		return status;
	cyc_extremes_add(&overheads->all, here->least);
	cyc_extremes_add(&overheads->all, here->most);
	overheads->all.count += here->resumes - 2;
	overheads->varies |= here->least != here->most;
	overheads->deceives |= seemed_steady && here->least != here->most;
	overheads->places++;
	return 0;
}

int cyc_selftest_halt_overhead(struct cyc_selftest *test, struct cyc_error *err)
{
	struct overheads overheads = { 0 };
	int status = 0;

	for (uint32_t i = 0;
	     !status && i < PLACE_ATTEMPTS && overheads.places < PLACES && cyc_selftest_goes_on(test); i++) {
		struct cyc_selftest_stop stop;

		status = cyc_selftest_rest(test, &stop, err);
		if (!status && !stop.came && cyc_breakpoint_reaches(test->target, stop.pc))
			status = calibrate(test, &overheads, err);
	}
	if (status || !overheads.places)
		return status ? status
			      : cyc_selftest_find(test, CYC_FINDING_SKIP,
						  "no stop could be repeated on a breakpoint");

	const struct cyc_label cycles = cyc_selftest_saw_range(test, "cycles", overheads.all);
	enum cyc_finding verdict = overheads.varies ? CYC_FINDING_LIMIT : CYC_FINDING_OK;
	const char *effect =
		overheads.varies ? "; it varies, so figures are bounds" : "; steady at each place";

	if (overheads.deceives || overheads.all.most > CYC_UNCALIBRATED_OVERHEAD) {
		verdict = CYC_FINDING_FAIL;
		effect = overheads.deceives ? "; it varies so seldom that figures pass for exact"
					    : "; more than the bounds for code in RAM allow";
	}
	cyc_selftest_saw(test, "varies", json_boolean(overheads.varies));
	return cyc_selftest_find(test, verdict, "%s cycles in %u stops%s", cycles.text, overheads.all.count,
				 effect);
}

/* The cycles of a stretch with and without a stop in its middle, and of a stop that runs nothing. */
struct passes {
	struct cyc_extremes direct, broken, empty;
};

static int pass(struct cyc_selftest *test, const struct cyc_selftest_stretch *stretch, struct passes *passes,
		bool *came, struct cyc_error *err)
{
	const uint32_t *addresses = stretch->addresses;
	const bool breaks = passes->broken.count < passes->direct.count;
	struct cyc_selftest_stop stop = { 0 };
	uint32_t empty = 0;
	uint32_t first = 0;
	uint32_t second = 0;
	int status = cyc_selftest_run_to(test, addresses[0], &stop, err);

	if (!status && stop.came)
		status = hop(test, addresses[0], &stop, &empty, err);
	if (!status && stop.came && breaks)
		status = hop(test, addresses[stretch->length / 2], &stop, &first, err);
	if (!status && stop.came)
		status = hop(test, addresses[stretch->length], &stop, &second, err);
	*came = !status && stop.came;
	if (*came) {
		cyc_extremes_add(&passes->empty, empty);
		cyc_extremes_add(breaks ? &passes->broken : &passes->direct, first + second);
	}
	return status;
}

static bool is_steady(struct cyc_extremes range)
{
	return range.least == range.most;
}

int cyc_selftest_halt_error(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_selftest_stretch stretches[STRETCHES];
	const char *reason = "no code without branches was seen to run in reach of a breakpoint";
	size_t count = 0;
	int status = cyc_selftest_find_stretches(test, stretches, STRETCHES, &count, err);

	for (size_t i = 0; !status && i < count && stretches[i].length >= 2; i++) {
		struct passes passes = { 0 };
		bool came = true;

		while (!status && came && passes.broken.count < PASSES && is_steady(passes.empty) &&
		       cyc_selftest_goes_on(test))
			status = pass(test, &stretches[i], &passes, &came, err);
		if (!is_steady(passes.empty))
			return status ? status
				      : cyc_selftest_find(test, CYC_FINDING_SKIP, "the overhead varies");
		if (status || passes.broken.count < PASSES)
			continue;
		reason = "the same code takes a different time at each pass";
		if (!is_steady(passes.direct) || !is_steady(passes.broken))
			continue;

		const int64_t error = (int64_t)passes.broken.least - passes.direct.least - passes.empty.least;

		cyc_selftest_saw(test, "cycles", json_integer(error));
		if (!error)
			return cyc_selftest_find(test, CYC_FINDING_OK,
						 "a stop in running code costs just that overhead");
		return cyc_selftest_find(
			test,
			error < -FEW_CYCLES || error > FEW_CYCLES ? CYC_FINDING_FAIL : CYC_FINDING_LIMIT,
			"a stop in running code costs that overhead %+lld cycles, so figures are bounds",
			(long long)error);
	}
	return status ? status : cyc_selftest_find(test, CYC_FINDING_SKIP, "%s", reason);
}
