/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/watch_plan.h"

#include "base/array.h"
#include "image/flow.h"
#include "result/names.h"

#include <inttypes.h>

/* A return takes a cycle, one for each register, and a refill of the pipeline. The most leaves room for a
 * slow stack and for a fetch from flash with many wait states. */
#define RETURN_CYCLES 3
#define MOST_RETURN_CYCLES 24
#define MOST_CYCLES_PER_REGISTER 2
/* An exception return unstacks 8 words, or 26 with the FPU's. */
#define UNSTACK_CYCLES 8
#define MOST_UNSTACK_CYCLES 56

/* False, with the reason in why, if a match on the function's own returns would not always mean its end. */
static bool has_plain_exits(const struct cyc_flow *flow, size_t room, struct cyc_error *why)
{
	if (flow->is_uncertain)
		return !cyc_fail(why, CYC_UNSUPPORTED, "it may leave in an unknown way at 0x%08" PRIx32,
				 flow->uncertain);
	if (!flow->exit_count)
		return !cyc_fail(why, CYC_UNSUPPORTED, "it never returns");
	for (size_t i = 0; i < flow->exit_count; i++) {
		const struct cyc_exit *exit = &flow->exits[i];

		if (exit->kind != CYC_EXIT_RETURN || exit->conditional)
			return !cyc_fail(why, CYC_UNSUPPORTED, "it has a %s at 0x%08" PRIx32,
					 exit->kind == CYC_EXIT_RETURN ? "conditional return" : "tail call",
					 exit->address);
	}
	if (flow->exit_count > room)
		return !cyc_fail(why, CYC_UNSUPPORTED, "it has %zu exits, with comparators for %zu",
				 flow->exit_count, room);
	return true;
}

static void use_exits(const struct cyc_flow *flow, bool is_handler, struct cyc_watch_plan *plan)
{
	for (size_t i = 0; i < flow->exit_count; i++) {
		const uint32_t registers = flow->exits[i].registers;

		plan->exits[plan->exit_count++] = (struct cyc_watch_exit){
			.address = flow->exits[i].address,
			.usual_cycles = RETURN_CYCLES + registers + (is_handler ? UNSTACK_CYCLES : 0),
			.most_cycles = MOST_RETURN_CYCLES + MOST_CYCLES_PER_REGISTER * registers +
				       (is_handler ? MOST_UNSTACK_CYCLES : 0),
		};
	}
}

/* Returns NULL, or why they cannot serve. */
static const char *use_return_sites(const struct cyc_return_sites *sites, size_t room,
				    struct cyc_watch_plan *plan)
{
	if (!sites->is_complete)
		return sites->why_not;
	if (sites->count > room)
		return "there are more of them than comparators";
	for (size_t i = 0; i < sites->count; i++) {
		if (sites->sites[i].is_shared)
			return "one is also reached without a call";
		plan->exits[plan->exit_count++].address = sites->sites[i].address;
	}
	return NULL;
}

static int plan_function(struct cyc_image *image, struct cyc_watch_means means, struct cyc_watch_plan *plan,
			 struct cyc_error *err)
{
	const struct cyc_function *function = image ? cyc_image_function_at(image, plan->entry) : NULL;
	const size_t room = CYC_MIN(means.comparators - 1, CYC_WATCH_MAX_EXITS);
	struct cyc_return_sites sites;
	struct cyc_error why;
	struct cyc_flow flow;

	if (!function || function->address != plan->entry)
		return cyc_fail(err, CYC_UNSUPPORTED, "its exits are unknown without its function in an ELF");

	int status = cyc_flow_analyse(image, function, &flow, err);

	if (status)
		return status;
	if (flow.entry_is_loop)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"a loop in it goes back to its first instruction, which looks like a new call");
	if (flow.calls_itself && means.method == CYC_METHOD_POLL)
		return cyc_fail(err, CYC_UNSUPPORTED, "it is recursive");
	if (has_plain_exits(&flow, room, &why)) {
		use_exits(&flow, means.is_handler, plan);
		return 0;
	}
	status = cyc_flow_return_sites(image, function, &sites, err);

	const char *why_not = status ? NULL : use_return_sites(&sites, room, plan);

	if (!why_not)
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED, "%s, and the places that it returns to cannot stand in: %s",
			why.message, why_not);
}

int cyc_watch_plan_make(struct cyc_image *image, const struct cyc_site *site, struct cyc_watch_means means,
			struct cyc_watch_plan *plan, struct cyc_error *err)
{
	int status = 0;

	*plan = (struct cyc_watch_plan){ .entry = site->from };
	if (means.comparators < 2)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"--method %s needs two free DWT comparators, and this core has %zu; remove your "
			"debugger's watchpoints, or use --method halt",
			cyc_method_name(means.method), means.comparators);
	if (site->kind == CYC_SITE_FUNCTION)
		status = plan_function(image, means, plan, err);
	else if (site->from == site->to)
		status = cyc_fail(err, CYC_UNSUPPORTED, "it ends where it starts");
	else
		plan->exits[plan->exit_count++].address = site->to;
	if (status != CYC_UNSUPPORTED)
		return status;
	cyc_error_prefix(err, "--method %s cannot time %s: ", cyc_method_name(means.method), site->name);
	cyc_error_append(err, "\nTime its caller or a region FROM..TO, or use --method halt%s",
			 means.is_handler ? "; 'cyccnt irq --swo BAUD' times any handler without halting"
					  : "");
	return status;
}

struct cyc_call cyc_watch_figure(const struct cyc_watch_exit *exit, uint64_t low, uint64_t high)
{
	return (struct cyc_call){ .low = low,
				  .cycles = low + (high - low) / 2 + exit->usual_cycles,
				  .high = high + exit->most_cycles };
}
