/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method: what is known of each thing to time before the run. */
#include "measure/calls/halt/halt.h"

#include "base/array.h"
#include "image/flow.h"
#include "image/unwind.h"
#include "target/comparators.h"

#include <string.h>

#define MAX_TAIL_CALLS 3

/* Any RAM address serves, and any code address as a return address. */
#define IMAGINED_SP 0x20001000U

static bool read_imagined(void *context, uint32_t address, uint32_t *value)
{
	(void)address;
	*value = *(const uint32_t *)context;
	return true;
}

/* The size of a function's stack frame at an address, if the stack pointer alone tells it. */
static bool frame_size(struct cyc_image *image, uint32_t address, uint32_t *size)
{
	uint32_t return_address = address + 3;
	struct cyc_machine machine = { .read = read_imagined,
				       .context = &return_address,
				       .msp = IMAGINED_SP };
	struct cyc_frame frames[2];

	/* A frame that hangs on another register comes out far away. */
	for (size_t i = 0; i < CYC_REG_SP; i++)
		machine.r[i] = 2 * IMAGINED_SP;
	machine.r[CYC_REG_SP] = IMAGINED_SP;
	machine.r[CYC_REG_LR] = return_address;
	machine.r[CYC_REG_PC] = address;
	if (cyc_unwind(image, &machine, frames, CYC_COUNT(frames)) < 2)
		return false;
	*size = frames[1].sp - IMAGINED_SP;
	return *size < IMAGINED_SP / 2;
}

/* With recursion, an exit may be an inner activation's. */
static void find_ways_out(const struct cyc_halt *halt, const struct cyc_function *function,
			  struct cyc_halt_site *site)
{
	struct cyc_error ignored;
	struct cyc_flow flow;

	site->function = function;
	if (cyc_flow_analyse(halt->job.image, function, &flow, &ignored) || flow.calls_itself ||
	    flow.exit_count > CYC_COUNT(site->exits) || !cyc_halt_is_breakable(halt, function->address))
		return;
	for (size_t i = 0; i < flow.exit_count; i++) {
		if (flow.exits[i].address != site->site.to && flow.exits[i].address != site->site.from)
			site->exits[site->exit_count++] = flow.exits[i].address;
	}
}

/* A region that spans two functions may span two contexts, as from a handler to the code that it wakes. */
static void prepare_region(const struct cyc_halt *halt, struct cyc_halt_site *site)
{
	struct cyc_image *image = halt->job.image;
	const struct cyc_function *function = image ? cyc_image_function_at(image, site->site.from) : NULL;
	uint32_t at_start;
	uint32_t at_end;

	site->may_miss_end = true;
	site->region_pairing = CYC_PAIR_ANY;
	if (!function || function != cyc_image_function_at(image, site->site.to))
		return;
	find_ways_out(halt, function, site);
	site->region_pairing = CYC_PAIR_BY_EXCEPTION;
	if (frame_size(image, site->site.from, &at_start) && frame_size(image, site->site.to, &at_end)) {
		site->region_pairing = CYC_PAIR_BY_SP;
		site->region_sp_shift = at_start - at_end;
	}
}

/* Collects the returns of a function and of those that it ends in. False if breakpoints cannot cover them. */
static bool find_exits(const struct cyc_halt *halt, const struct cyc_function *function,
		       struct cyc_halt_site *site)
{
	const size_t room = CYC_MIN(CYC_COUNT(site->exits), cyc_breakpoints_free(halt->job.target));
	const struct cyc_function *chain[MAX_TAIL_CALLS + 1] = { function };
	size_t length = 1;

	for (size_t i = 0; i < length; i++) {
		struct cyc_error ignored;
		struct cyc_flow flow;

		if (!chain[i] || cyc_flow_analyse(halt->job.image, chain[i], &flow, &ignored) ||
		    flow.is_uncertain)
			return false;
		for (const struct cyc_exit *way = flow.exits; way < flow.exits + flow.exit_count; way++) {
			if (way->kind == CYC_EXIT_TAIL_CALL && way->target && length < CYC_COUNT(chain))
				chain[length++] = cyc_image_function_at(halt->job.image, way->target);
			else if (way->kind == CYC_EXIT_RETURN && site->exit_count < room &&
				 cyc_halt_is_breakable(halt, way->address))
				site->exits[site->exit_count++] = way->address;
			else
				return false;
		}
	}
	return true;
}

static bool can_jump_far(const struct cyc_image *image)
{
	for (size_t i = 0; i < cyc_image_info(image)->function_count; i++) {
		const char *symbol = cyc_image_function(image, i)->symbol;

		if (strstr(symbol, "longjmp") || strcmp(symbol, "__cxa_throw") == 0)
			return true;
	}
	return false;
}

/* Only a probe that cannot wait gains by knowing it. */
static int find_only_return(const struct cyc_halt *halt, const struct cyc_function *function,
			    struct cyc_halt_site *site, struct cyc_error *err)
{
	struct cyc_return_sites returns = { 0 };
	const int status = halt->job.target->link->info.waits_on_probe
				   ? 0
				   : cyc_flow_return_sites(halt->job.image, function, &returns, err);

	if (!status && returns.is_complete && returns.count == 1)
		site->only_return = returns.sites[0].address;
	return status;
}

static int prepare_function(const struct cyc_halt *halt, struct cyc_halt_site *site, struct cyc_error *err)
{
	struct cyc_image *image = halt->job.image;
	const struct cyc_function *function = image ? cyc_image_function_at(image, site->site.from) : NULL;
	const bool is_known = function && function->address == site->site.from;
	struct cyc_flow flow = { .entry_is_loop = true };
	const int status = is_known ? cyc_flow_analyse(image, function, &flow, err) : 0;

	if (status)
		return status;
	site->entry_is_loop = flow.entry_is_loop;
	site->may_recurse = !is_known || flow.calls_itself;
	site->switches_stack = flow.switches_stack;
	site->may_miss_end = !flow.entry_is_loop && !flow.is_leaf && can_jump_far(image);
	if (is_known && !find_exits(halt, function, site))
		site->exit_count = 0;
	if (cyc_halt_is_breakable(halt, site->site.from))
		return is_known ? find_only_return(halt, function, site, err) : 0;
	if (!is_known || !cyc_image_info(image)->has_frames)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no breakpoint reaches %s, and a watchpoint stops too late to see its "
				"caller; give an ELF "
				"that was built with -g",
				site->site.name);
	if (flow.calls_itself || flow.switches_stack)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no breakpoint reaches %s, and watchpoints cannot pair its calls, since it "
				"%s; time its "
				"caller instead",
				site->site.name, flow.calls_itself ? "is recursive" : "switches stacks");
	return 0;
}

int cyc_halt_sites_prepare(struct cyc_halt *halt, struct cyc_error *err)
{
	for (size_t i = 0; i < halt->site_count; i++) {
		struct cyc_halt_site *site = &halt->sites[i];
		int status = 0;

		if (!cyc_halt_traps_that_fit(halt, &site->site.from, 1))
			return cyc_fail(err, CYC_UNSUPPORTED,
					"no breakpoint or watchpoint that reaches %s is free; remove those "
					"of your debugger",
					site->site.name);
		if (site->site.kind == CYC_SITE_REGION)
			prepare_region(halt, site);
		else
			status = prepare_function(halt, site, err);
		if (status)
			return status;
	}
	return 0;
}

void cyc_halt_site_declare(struct cyc_halt *halt, const struct cyc_halt_site *site)
{
	const struct cyc_timing_event timing = {
		.id = site->id,
		.name = site->site.name,
		.method = CYC_METHOD_HALT,
		.address = site->site.from,
		.end_address = site->site.to,
		.masked = site->masked,
		.calibrated = site->calibrated,
		.overhead = (site->overhead_min + site->overhead_max) / 2,
	};

	cyc_job_emit(&halt->job, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
}

bool cyc_halt_site_is_open(const struct cyc_halt *halt, const struct cyc_halt_site *site)
{
	return site->calls < halt->job.request.count && site->drops_in_a_row < CYC_HALT_MAX_DROPS_IN_A_ROW;
}
