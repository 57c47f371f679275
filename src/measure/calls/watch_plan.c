/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/watch_plan.h"

#include "base/array.h"
#include "firmware/rtos.h"
#include "image/code/hazards.h"
#include "result/names.h"

#include <string.h>

/* A return takes a cycle, one for each register, and a refill of the pipeline. The most leaves room for a
 * slow stack and for a fetch from flash with many wait states. */
#define RETURN_CYCLES 3
#define MOST_RETURN_CYCLES 24
#define MOST_CYCLES_PER_REGISTER 2
/* An exception return unstacks 8 words, or 26 with the FPU's. */
#define UNSTACK_CYCLES 8
#define MOST_UNSTACK_CYCLES 56
#define EXCEPTION_RETURN_CYCLES 10
/* For the instructions outside a frame, whose costs are known but for the flash. */
#define WAIT_STATE_CYCLES 8

static bool is_handler(const struct cyc_site *site, const struct cyc_watch_means *means)
{
	return site->kind == CYC_SITE_FUNCTION && cyc_vectors_exception_of(means->vectors, site->from);
}

/* Comparators see no stack pointer, so after a task switch the next exit may be another task's. */
static int find_switch(struct cyc_image *image, const struct cyc_watch_means *means,
		       struct cyc_watch_plan *plan, struct cyc_error *err)
{
	const uint32_t pendsv = means->vectors->handlers[CYC_EXCEPTION_PENDSV];
	const bool has_pendsv = means->vectors->has_handler[CYC_EXCEPTION_PENDSV];
	const struct cyc_function *handler =
		image && has_pendsv ? cyc_image_function_at(image, pendsv) : NULL;
	struct cyc_landmarks switches = {
		.count = !image && has_pendsv && !cyc_vectors_is_shared(means->vectors, CYC_EXCEPTION_PENDSV)
	};
	const int status = handler ? cyc_reach_find(image, handler, CYC_LANDMARK_SWITCH, &switches, err) : 0;
	/* Some kernels switch in code that SVCall and SysTick run too. */
	const bool is_shared =
		handler && switches.count == 1 && !cyc_function_holds(handler, switches.addresses[0]);
	struct cyc_rtos rtos;

	if (is_shared || (switches.count && means->method == CYC_METHOD_POLL))
		plan->hazards[plan->hazard_count++].address = is_shared ? switches.addresses[0] : pendsv;
	else if (switches.count)
		plan->ends_at_pendsv = true;
	else if (image && !cyc_rtos_find(image, NULL, means->core, &rtos, &(struct cyc_error){ 0 }) &&
		 !rtos.current.pointer_count)
		plan->hazards[plan->hazard_count++] =
			(struct cyc_watch_hazard){ .address = rtos.current.address & ~3U,
						   .is_variable = true };
	return status;
}

/* Adds those that the function may come to, also through a pointer. */
static int add_sleeps(struct cyc_image *image, const struct cyc_function *function,
		      const struct cyc_watch_means *means, struct cyc_watch_plan *plan, struct cyc_error *err)
{
	const struct cyc_roots roots = cyc_vectors_roots(means->vectors);
	struct cyc_landmarks sleeps = { 0 };
	struct cyc_reach *reach = NULL;
	const int status = function ? cyc_reach_new(image, function, &roots, &reach, err) : 0;

	if (reach)
		cyc_reach_find_inside(reach, CYC_LANDMARK_SLEEP, &sleeps);
	cyc_reach_free(reach);
	if (sleeps.count > CYC_MAX_LANDMARKS || plan->hazard_count + sleeps.count > CYC_WATCH_MAX_HAZARDS)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"it may sleep in many places, and this chip's counter may stop in sleep");
	for (size_t i = 0; i < sleeps.count; i++)
		plan->hazards[plan->hazard_count++] =
			(struct cyc_watch_hazard){ .address = sleeps.addresses[i], .is_sleep = true };
	return status;
}

static int find_sleeps(struct cyc_image *image, const struct cyc_watch_means *means,
		       struct cyc_watch_plan *plan, struct cyc_error *err)
{
	const struct cyc_function *function = image ? cyc_image_function_at(image, plan->entry) : NULL;
	const struct cyc_vectors *vectors = means->vectors;
	struct cyc_hazards hazards = { 0 };
	int status = function ? cyc_hazards_analyse(image, function, 0, &hazards, err) : 0;

	if (!status)
		status = add_sleeps(image, function, means, plan, err);
	if (status || !hazards.has_svc || !vectors->has_handler[CYC_EXCEPTION_SVCALL])
		return status;
	return add_sleeps(image, cyc_image_function_at(image, vectors->handlers[CYC_EXCEPTION_SVCALL]), means,
			  plan, err);
}

static bool calls_itself_directly(struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_return_sites sites = { 0 };
	bool found = false;

	cyc_flow_return_sites(image, function, &sites, &(struct cyc_error){ 0 });
	for (size_t i = 0; i < sites.count; i++)
		found |= cyc_function_holds(function, sites.sites[i].address);
	return found;
}

static int plan_ends(struct cyc_image *image, const struct cyc_function *function,
		     const struct cyc_watch_means *means, size_t room, struct cyc_watch_plan *plan,
		     struct cyc_error *err)
{
	const struct cyc_roots roots = cyc_vectors_roots(means->vectors);
	const bool unstacks = cyc_vectors_exception_of(means->vectors, function->address);
	struct cyc_flow flow;
	struct cyc_ends ends;
	int status = cyc_flow_analyse(image, function, &flow, err);

	if (!status && flow.entry_is_loop && flow.exit_count)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"a loop in it goes back to its first instruction, which looks like a new call");
	if (!status && means->method == CYC_METHOD_POLL && calls_itself_directly(image, function))
		return cyc_fail(err, CYC_UNSUPPORTED, "it is recursive");
	if (!status)
		status = cyc_ends_find(image, function, &roots, room, &ends, err);
	if (status)
		return status;
	for (size_t i = 0; i < ends.count; i++) {
		struct cyc_watch_exit *exit = &plan->exits[plan->exit_count++];

		exit->address = ends.items[i].address;
		exit->is_lost = ends.items[i].is_lost;
		if (!ends.items[i].is_return)
			continue;
		exit->usual_cycles =
			RETURN_CYCLES + ends.items[i].registers + (unstacks ? UNSTACK_CYCLES : 0);
		exit->most_cycles = MOST_RETURN_CYCLES + MOST_CYCLES_PER_REGISTER * ends.items[i].registers +
				    (unstacks ? MOST_UNSTACK_CYCLES : 0);
	}
	plan->is_partial = ends.is_partial;
	plan->has_strays = ends.has_strays;
	return 0;
}

static int plan_region(const struct cyc_site *site, size_t room, struct cyc_watch_plan *plan,
		       struct cyc_error *err)
{
	if (cyc_copies_hold(&site->ends, site->from))
		return cyc_fail(err, CYC_UNSUPPORTED, "it ends where it starts");
	if (site->starts.count > 1 || site->ends.count > room)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the compiler has copied its %s line onto more paths than can be watched",
				site->starts.count > 1 ? "first" : "last");
	for (size_t i = 0; i < site->ends.count; i++)
		plan->exits[plan->exit_count++].address = site->ends.addresses[i];
	return 0;
}

static int plan_by_pc(struct cyc_image *image, const struct cyc_site *site,
		      const struct cyc_function *function, const struct cyc_watch_means *means,
		      struct cyc_watch_plan *plan, struct cyc_error *err)
{
	int status = is_handler(site, means) ? 0 : find_switch(image, means, plan, err);

	if (!status && means->sleep_may_stop_counter)
		status = find_sleeps(image, means, plan, err);
	if (status)
		return status;

	/* Besides those for the exits: the entry's, the hazards', and one to see writes to the counter. */
	const size_t fixed = 1 + plan->hazard_count + means->must_guard_counter;

	if (means->comparators <= fixed)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"that needs %zu free DWT comparators, and this core has %zu; remove your "
				"debugger's watchpoints",
				fixed + 1, means->comparators);

	const size_t room = means->comparators - fixed;

	if (function)
		status = plan_ends(image, function, means, room, plan, err);
	else
		status = plan_region(site, room, plan, err);
	plan->has_strays |= !function;
	plan->watched_exits = CYC_MIN(plan->exit_count, room);
	return status;
}

static int plan_by_frame(struct cyc_image *image, const struct cyc_function *function,
			 const struct cyc_watch_means *means, struct cyc_watch_plan *plan,
			 struct cyc_error *err)
{
	const struct cyc_roots roots = cyc_vectors_roots(means->vectors);
	const struct cyc_frame_layout *frame = &plan->frame;

	if (!function)
		return cyc_fail(err, CYC_UNSUPPORTED, "this core can trace only functions and handlers");
	if (!means->comparators)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no DWT comparator is free; remove your debugger's watchpoints");

	const int status = cyc_frame_layout_find(image, function, &roots, &plan->frame, err);

	for (size_t i = 0; !status && i < frame->pop_count; i++) {
		const uint32_t least = frame->to_push.least + frame->pops[i].to_end.least;
		const uint32_t most = frame->to_push.most + frame->pops[i].to_end.most;

		plan->exits[plan->exit_count++] = (struct cyc_watch_exit){
			.least_cycles = means->is_dual_issue ? least / 2 : least,
			.usual_cycles = CYC_MIN((least + most + 1) / 2, least + WAIT_STATE_CYCLES),
			.most_cycles = most + WAIT_STATE_CYCLES,
		};
	}
	return status;
}

static void advise(struct cyc_image *image, const struct cyc_site *site, const struct cyc_function *function,
		   const struct cyc_watch_means *means, struct cyc_error *err)
{
	const struct cyc_roots roots = cyc_vectors_roots(means->vectors);
	const struct cyc_function *caller =
		means->traces_frames && function ? cyc_frame_nearest_caller(image, function, &roots) : NULL;

	cyc_error_prefix(err, "--method %s cannot time %s: ", cyc_method_name(means->method), site->name);
	if (caller)
		cyc_error_append(err, "\nTime its caller, %s, or use --method halt", caller->name);
	else if (means->traces_frames)
		cyc_error_append(err, "\nUse --method poll if it is long, or else --method halt");
	else if (is_handler(site, means))
		cyc_error_append(
			err, "\nUse --swo BAUD or --method sample, which time any handler without a halt");
	else
		cyc_error_append(err, "\nTime its caller or a region FROM..TO, or use --method halt");
}

int cyc_watch_plan_make(struct cyc_image *image, const struct cyc_site *site,
			const struct cyc_watch_means *means, struct cyc_watch_plan *plan,
			struct cyc_error *err)
{
	const bool is_function = site->kind == CYC_SITE_FUNCTION;
	const struct cyc_function *function =
		image && is_function ? cyc_image_function_at(image, site->from) : NULL;
	int status = 0;

	*plan = (struct cyc_watch_plan){ .entry = site->from };
	if (means->traces_exceptions && is_handler(site, means)) {
		/* A handler that has another chained to it has no return. */
		plan->kind = CYC_WATCH_BY_EXCEPTION;
		plan->exits[plan->exit_count++] =
			(struct cyc_watch_exit){ .usual_cycles = EXCEPTION_RETURN_CYCLES,
						 .most_cycles = MOST_UNSTACK_CYCLES };
	} else if (is_function && (!function || function->address != site->from)) {
		status = cyc_fail(err, CYC_UNSUPPORTED,
				  "its exits are unknown without its function in an ELF");
	} else if (means->traces_frames) {
		plan->kind = CYC_WATCH_BY_FRAME;
		status = plan_by_frame(image, function, means, plan, err);
	} else {
		status = plan_by_pc(image, site, function, means, plan, err);
	}
	if (status == CYC_UNSUPPORTED)
		advise(image, site, function, means, err);
	return status;
}

bool cyc_watch_plan_can_rotate(const struct cyc_watch_plan *plan)
{
	for (size_t i = 0; plan->watched_exits < plan->exit_count && i < plan->watched_exits; i++) {
		if (!plan->exits[i].is_used)
			return true;
	}
	return false;
}

void cyc_watch_plan_rotate(struct cyc_watch_plan *plan)
{
	struct cyc_watch_exit *waiting = &plan->exits[plan->watched_exits];
	const size_t count = plan->exit_count - plan->watched_exits;

	for (size_t i = 0; count && i < plan->watched_exits; i++) {
		const struct cyc_watch_exit unused = plan->exits[i];

		if (unused.is_used)
			continue;
		plan->exits[i] = waiting[0];
		memmove(waiting, waiting + 1, (count - 1) * sizeof(*waiting));
		waiting[count - 1] = unused;
	}
}

static uint64_t less(uint64_t cycles, uint64_t stolen)
{
	return cycles - CYC_MIN(cycles, stolen);
}

struct cyc_call_event cyc_watch_figure(const struct cyc_watch_exit *exit, const struct cyc_paired_call *call)
{
	struct cyc_call_event event = { .has_own = call->knows_stolen };

	event.call =
		(struct cyc_call){ .low = call->low + exit->least_cycles,
				   .cycles = call->low + (call->high - call->low) / 2 + exit->usual_cycles,
				   .high = call->high + exit->most_cycles,
				   .interrupted = call->is_interrupted };
	event.own = (struct cyc_call){ .low = less(event.call.low, call->stolen.most),
				       .cycles = less(event.call.cycles, call->stolen.usual),
				       .high = less(event.call.high, call->stolen.least),
				       .interrupted = call->is_interrupted };
	return event;
}
