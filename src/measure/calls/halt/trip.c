/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method's batches. A short call takes one round trip: its groups fly together, and the one that
 * moves the core on from the return address runs only if the core is there with the right stack pointer. */
#include "measure/calls/halt/halt.h"

#include "base/array.h"
#include "target/comparators.h"
#include "target/control.h"

/* The work at either edge of a halt: on the wire, or through a link that makes each access alone. */
#define EDGE_SWD_CLOCKS 2000
#define EDGE_ROUND_TRIPS 16

/* Where a batch's results will be. */
struct reads {
	struct cyc_register_read arguments[CYC_HALT_ARGUMENTS];

	uint8_t end_group;
	struct cyc_register_read end_pc, end_sp;
	uint8_t through_group;
	const uint32_t *end_cyccnt, *end_exccnt;

	uint8_t stop_group;
	struct cyc_register_read pc, sp, lr, special;
	const uint32_t *cyccnt, *exccnt, *icsr, *dfsr, *dwt_ctrl, *fp_ctrl, *dhcsr;
	const uint32_t *guards[CYC_HALT_GUARDS], *watches[CYC_MAX_WATCHPOINTS];
};

bool cyc_halt_is_breakable(const struct cyc_halt *halt, uint32_t address)
{
	return cyc_breakpoints_free(halt->job.target) && cyc_breakpoint_reaches(halt->job.target, address);
}

uint32_t cyc_halt_watchpoints_needed(const struct cyc_halt *halt)
{
	/* A call that watchpoints stop needs one at each end. */
	for (size_t i = 0; i < halt->site_count; i++) {
		if (!cyc_halt_is_breakable(halt, halt->sites[i].site.from))
			return 2;
	}
	return 0;
}

int cyc_halt_claim_comparators(struct cyc_halt *halt, struct cyc_error *err)
{
	struct cyc_target *target = halt->job.target;
	const uint32_t needed = cyc_halt_watchpoints_needed(halt);

	while (halt->guard_count < CYC_HALT_GUARDS &&
	       cyc_watchpoints_free(target, CYC_WATCH_HALT_ON_PC) > needed &&
	       cyc_watchpoint_take(target, CYC_WATCH_HALT_ON_WRITE, &halt->guards[halt->guard_count].index))
		halt->guard_count++;
	while (cyc_watchpoint_take(target, CYC_WATCH_HALT_ON_PC, &halt->watches[halt->watch_count].index) &&
	       ++halt->watch_count < CYC_COUNT(halt->watches))
		continue;
	return cyc_breakpoints_free(target) ? cyc_breakpoints_enable(target, err) : 0;
}

struct placement {
	uint32_t breakpoints[CYC_MAX_BREAKPOINTS];
	size_t breakpoint_count;
	uint32_t watches[CYC_MAX_WATCHPOINTS];
	size_t watch_count;
};

/* An address that a breakpoint can reach waits for one: a turn is better than bounds. */
static struct placement place(const struct cyc_halt *halt, const uint32_t *addresses, size_t count)
{
	const uint32_t free_breakpoints = cyc_breakpoints_free(halt->job.target);
	struct placement placement = { 0 };

	for (size_t i = 0; i < count; i++) {
		const bool breakable = cyc_halt_is_breakable(halt, addresses[i]);

		if (breakable && placement.breakpoint_count < free_breakpoints)
			placement.breakpoints[placement.breakpoint_count++] = addresses[i];
		else if (!breakable && placement.watch_count < halt->watch_count)
			placement.watches[placement.watch_count++] = addresses[i];
		else
			break;
	}
	return placement;
}

size_t cyc_halt_traps_that_fit(const struct cyc_halt *halt, const uint32_t *addresses, size_t count)
{
	const struct placement placement = place(halt, addresses, count);

	return placement.breakpoint_count + placement.watch_count;
}

static void queue_watch(struct cyc_halt *halt, struct cyc_batch *batch, struct cyc_halt_watch *watch,
			enum cyc_watch_purpose purpose, uint32_t address)
{
	watch->armed = purpose != CYC_WATCH_OFF;
	watch->matched &= watch->armed && watch->address == address;
	watch->address = address;
	cyc_watchpoint_queue(halt->job.target, batch, watch->index, purpose, address);
}

void cyc_halt_queue_traps(struct cyc_halt *halt, struct cyc_batch *batch, const struct cyc_halt_trip *trip)
{
	const struct placement placement = place(halt, trip->traps, trip->trap_count);
	/* Firmware that is known to write the counter is not stopped for it outside a call. */
	const bool guards = !halt->awaits_reset && (halt->call.site || !halt->firmware_writes_counter);

	cyc_breakpoints_queue(halt->job.target, batch, placement.breakpoints, placement.breakpoint_count);
	for (size_t i = 0; i < halt->watch_count; i++)
		queue_watch(halt, batch, &halt->watches[i],
			    i < placement.watch_count ? CYC_WATCH_HALT_ON_PC : CYC_WATCH_OFF,
			    placement.watches[i]);
	for (size_t i = 0; i < halt->guard_count; i++)
		queue_watch(halt, batch, &halt->guards[i], guards ? CYC_WATCH_HALT_ON_WRITE : CYC_WATCH_OFF,
			    i == CYC_HALT_GUARD_COUNTER ? DWT_CYCCNT : DWT_CTRL);
}

bool cyc_halt_matched(const struct cyc_halt *halt, uint32_t address)
{
	for (size_t i = 0; i < halt->watch_count; i++) {
		if (halt->watches[i].matched && halt->watches[i].address == address)
			return true;
	}
	return false;
}

static void queue_motion(struct cyc_halt *halt, struct cyc_batch *batch, const struct cyc_halt_trip *trip)
{
	struct cyc_target *target = halt->job.target;

	if (trip->motion == CYC_HALT_STOP)
		cyc_control_queue_halt(target, batch);
	else if (trip->motion == CYC_HALT_STEP)
		cyc_control_queue_step(target, batch);
	else if (trip->motion == CYC_HALT_RESUME)
		cyc_control_queue_resume(target, batch, trip->masked);
}

static void queue_run_through(struct cyc_halt *halt, struct cyc_batch *batch,
			      const struct cyc_halt_trip *trip, struct reads *reads)
{
	struct cyc_target *target = halt->job.target;

	reads->end_group = batch->group;
	cyc_control_queue_wait(batch);
	if (trip->trusts_quiet)
		cyc_batch_wait(batch, DWT_EXCCNT, DWT_EXCCNT_MASK, halt->call.exccnt & DWT_EXCCNT_MASK);
	reads->end_pc = cyc_control_queue_register(batch, CYC_REG_PC);
	reads->end_sp = cyc_control_queue_register(batch, CYC_REG_SP);

	reads->through_group = trip->trusts_quiet ? batch->group : cyc_batch_group(batch);
	if (!trip->trusts_quiet)
		cyc_control_queue_guard(batch, halt->call.end_sp);
	reads->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	reads->end_exccnt = trip->trusts_quiet ? &halt->call.exccnt : cyc_batch_read(batch, DWT_EXCCNT);
	cyc_breakpoints_queue(target, batch, &halt->call.site->site.from, 1);
	cyc_control_queue_resume(target, batch, false);
	cyc_batch_group(batch);
}

static void queue_look(const struct cyc_halt *halt, struct cyc_batch *batch, bool waits, struct reads *reads)
{
	reads->stop_group = batch->group;
	if (waits)
		cyc_control_queue_wait(batch);
	reads->pc = cyc_control_queue_register(batch, CYC_REG_PC);
	reads->sp = cyc_control_queue_register(batch, CYC_REG_SP);
	reads->lr = cyc_control_queue_register(batch, CYC_REG_LR);
	reads->special = cyc_control_queue_register(batch, CYC_REG_SPECIAL);

	cyc_batch_group(batch);
	reads->cyccnt = cyc_batch_read_repeated(batch, DWT_CYCCNT, 2);
	reads->exccnt = cyc_batch_read(batch, DWT_EXCCNT);
	reads->icsr = cyc_batch_read(batch, ICSR);
	for (size_t i = 0; i < halt->guard_count; i++) {
		if (halt->guards[i].armed)
			reads->guards[i] = cyc_watchpoint_queue_read(batch, halt->guards[i].index);
	}
	for (size_t i = 0; i < halt->watch_count; i++) {
		if (halt->watches[i].armed)
			reads->watches[i] = cyc_watchpoint_queue_read(batch, halt->watches[i].index);
	}
	/* The signs of a reset come last, so that they cover all that was read before. */
	reads->dwt_ctrl = cyc_batch_read(batch, DWT_CTRL);
	reads->fp_ctrl = cyc_batch_read(batch, FP_CTRL);
	reads->dfsr = cyc_batch_read(batch, DFSR);
	reads->dhcsr = cyc_target_queue_status(batch);
}

static void queue_trip(struct cyc_halt *halt, struct cyc_batch *batch, const struct cyc_halt_trip *trip,
		       struct reads *reads)
{
	for (uint32_t i = 0; trip->reads_arguments && i < CYC_HALT_ARGUMENTS; i++)
		reads->arguments[i] =
			cyc_control_queue_register(batch, (enum cyc_core_register)(CYC_REG_R0 + i));
	if (trip->runs_through && !trip->trusts_quiet)
		cyc_control_queue_unguard(batch, halt->call.end_sp);
	cyc_halt_queue_traps(halt, batch, trip);
	queue_motion(halt, batch, trip);
	if (trip->runs_through)
		queue_run_through(halt, batch, trip, reads);
	queue_look(halt, batch, trip->motion != CYC_HALT_LOOK, reads);
}

static void take_run_through(struct cyc_halt *halt, const struct cyc_batch *batch, struct cyc_halt_trip *trip,
			     const struct reads *reads)
{
	struct cyc_target *target = halt->job.target;

	trip->ran_through = cyc_batch_met(batch, reads->through_group);
	if (cyc_batch_met(batch, reads->end_group)) {
		trip->end.halted = cyc_control_take_register(target, reads->end_pc, &trip->end.pc);
		trip->end.halted &= cyc_control_take_register(target, reads->end_sp, &trip->end.sp);
	}
	if (!trip->ran_through) {
		cyc_breakpoints_doubt(target);
		return;
	}
	trip->end_moment = trip->moment;
	trip->end.cyccnt = *reads->end_cyccnt;
	trip->end.exccnt = *reads->end_exccnt;
	cyc_control_count_passed_halt(target);
}

static int take_registers(struct cyc_halt *halt, const struct reads *reads, struct cyc_error *err)
{
	struct cyc_target *target = halt->job.target;
	struct cyc_halt_stop *stop = &halt->stop;
	bool in_time = cyc_control_take_register(target, reads->pc, &stop->pc);
	uint32_t values[3];

	in_time &= cyc_control_take_register(target, reads->sp, &stop->sp);
	in_time &= cyc_control_take_register(target, reads->lr, &stop->lr);
	in_time &= cyc_control_take_register(target, reads->special, &stop->special);
	cyc_target_take_status(target, *reads->dhcsr);
	/* A reset can take a halted core away between two reads. */
	stop->halted = target->state.halted;
	if (in_time || !stop->halted)
		return 0;
	halt->registers_are_slow = true;

	const int status = cyc_control_read_registers(target, CYC_REG_SP, values, 3, err);

	if (status)
		return status;
	stop->sp = values[0];
	stop->lr = values[1];
	stop->pc = values[2];
	return cyc_control_read_registers(target, CYC_REG_SPECIAL, &stop->special, 1, err);
}

static int take_look(struct cyc_halt *halt, const struct cyc_batch *batch, const struct reads *reads,
		     struct cyc_error *err)
{
	halt->stop = (struct cyc_halt_stop){
		.counter_stands = reads->cyccnt[0] == reads->cyccnt[1],
		.cyccnt = *reads->cyccnt,
		.exccnt = *reads->exccnt,
		.icsr = *reads->icsr,
		.dfsr = *reads->dfsr,
		.dwt_ctrl = *reads->dwt_ctrl,
		.fp_ctrl = *reads->fp_ctrl,
	};
	for (size_t i = 0; i < halt->guard_count; i++)
		halt->guards[i].matched |= reads->guards[i] && *reads->guards[i] & DWT_FUNCTION_MATCHED;
	for (size_t i = 0; i < halt->watch_count; i++)
		halt->watches[i].matched |= reads->watches[i] && *reads->watches[i] & DWT_FUNCTION_MATCHED;
	if (cyc_batch_met(batch, reads->stop_group))
		return take_registers(halt, reads, err);
	cyc_target_take_status(halt->job.target, *reads->dhcsr);
	return 0;
}

/* The host cannot see when the core stops and starts, so this is an estimate. Between two stops, time that
 * the counter does not account for counts as halted. */
void cyc_halt_count_halted_time(struct cyc_halt *halt, const struct cyc_halt_stop *before,
				struct cyc_moment moment)
{
	struct cyc_job *job = &halt->job;
	/* In a streak, a batch is on its way before the last stop is known. */
	const uint64_t sent_ns = CYC_MAX(moment.after_ns, halt->stop_ns);
	const uint64_t trip_ns = moment.before_ns - sent_ns;
	const uint64_t since_stop_ns = before->halted ? sent_ns - halt->stop_ns : 0;
	const uint64_t ran_ns =
		job->clock_hz ? (uint32_t)(halt->stop.cyccnt - before->cyccnt) * CYC_NS_PER_S / job->clock_hz
			      : 0;
	const struct cyc_link_info *link = &job->target->link->info;
	/* From sending a batch until the core runs; likewise from its stop until the answer. */
	const uint64_t edge_ns = job->target->round_trip_ns / 2 +
				 (link->is_indirect ? EDGE_ROUND_TRIPS * job->target->round_trip_ns
						    : EDGE_SWD_CLOCKS * CYC_NS_PER_S / link->speed_hz);

	if (before->halted && halt->stop.halted)
		job->halted_ns += since_stop_ns + trip_ns - CYC_MIN(ran_ns, since_stop_ns + trip_ns);
	else if (before->halted)
		job->halted_ns += since_stop_ns + CYC_MIN(trip_ns, edge_ns);
	else if (halt->stop.halted)
		job->halted_ns += CYC_MIN(trip_ns, edge_ns);
	halt->stop_ns = moment.before_ns;
}

int cyc_halt_run_trip(struct cyc_halt *halt, struct cyc_halt_trip *trip, struct cyc_error *err)
{
	struct cyc_target *target = halt->job.target;
	const struct cyc_halt_stop before = halt->stop;
	struct cyc_batch batch = { 0 };
	struct reads reads = { 0 };

	for (size_t i = 0; before.halted && i < halt->watch_count; i++)
		halt->watches[i].matched = false;
	queue_trip(halt, &batch, trip, &reads);
	trip->moment.after_ns = cyc_clock_now();

	int status = cyc_link_run(target->link, &batch, err);

	trip->moment.before_ns = cyc_clock_now();
	if (status)
		return status;
	halt->call.has_arguments |= trip->reads_arguments;
	for (size_t i = 0; trip->reads_arguments && i < CYC_HALT_ARGUMENTS; i++)
		halt->call.has_arguments &=
			cyc_control_take_register(target, reads.arguments[i], &halt->call.arguments[i]);
	if (trip->runs_through)
		take_run_through(halt, &batch, trip, &reads);
	status = take_look(halt, &batch, &reads, err);
	if (!status && halt->stop.halted)
		cyc_control_count_halt(target);
	cyc_halt_count_halted_time(halt, &before, trip->moment);
	return status;
}
