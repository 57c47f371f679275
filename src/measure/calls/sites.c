/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/sites.h"

#include "base/array.h"
#include "image/code/flow.h"
#include "image/code/thumb.h"
#include "image/unwind.h"
#include "target/registers.h"

#include <string.h>

#define MAX_TAIL_CALLS 3
#define MAX_PROLOGUE_BYTES 32
#define IS_SUB_SP(opcode) (((opcode)&0xff80U) == 0xb080U)

/* In the body of a function with a frame pointer: what its prologue has taken of the stack. */
static uint32_t body_frame(struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + CYC_MIN(function->size, MAX_PROLOGUE_BYTES) };
	uint32_t frame = 0;
	bool has_pointer = false;

	for (struct cyc_op op; cyc_walk_next(&walk, &op) && op.kind == CYC_OP_PLAIN;) {
		uint32_t size;

		has_pointer |= !cyc_unwind_frame_size(image, op.address, &size);
		if (!has_pointer)
			frame = size;
		else if (IS_SUB_SP(op.first))
			frame += (op.first & 0x7fU) * 4;
	}
	return frame;
}

/* False unless the debug information gives all. The others get the fallback. */
static bool find_frames(struct cyc_image *image, const struct cyc_copies *copies, uint32_t fallback,
			uint32_t *frames)
{
	bool are_known = true;

	for (size_t i = 0; i < copies->count; i++) {
		if (!cyc_unwind_frame_size(image, copies->addresses[i], &frames[i])) {
			frames[i] = fallback;
			are_known = false;
		}
	}
	return are_known;
}

/* A region that spans two functions may span two contexts, as from a handler to the code that it wakes. With
 * recursion, an exit may be an inner activation's. */
static void analyse_region(struct cyc_call_site *site, struct cyc_image *image, const struct cyc_flow *flow)
{
	const struct cyc_copies *starts = &site->site.starts, *ends = &site->site.ends;

	site->may_miss_end = true;
	site->entry_is_loop = false;
	site->pairing = CYC_PAIR_ANY;
	if (!site->function)
		return;

	const uint32_t body = body_frame(image, site->function);
	const bool knows_starts = find_frames(image, starts, body, site->start_frames);
	const bool knows_ends = find_frames(image, ends, body, site->end_frames);

	/* In the body of a function with a frame pointer, only an array of variable length moves the stack
	 * pointer. To lose such a pass is better than to end one in an inner activation. */
	site->pairing =
		(knows_starts && knows_ends) || flow->calls_itself ? CYC_PAIR_BY_SP : CYC_PAIR_BY_EXCEPTION;
	for (size_t i = 0; !flow->calls_itself && flow->exit_count <= CYC_MAX_EXITS && i < flow->exit_count;
	     i++) {
		if (!cyc_copies_hold(ends, flow->exits[i].address) &&
		    !cyc_copies_hold(starts, flow->exits[i].address))
			site->exits[site->exit_count++] = flow->exits[i].address;
	}
}

/* Collects the returns of a function and of those that it ends in. A context switch may return through any
 * register. False if there are too many, or if some are unknown. */
static bool find_exits(struct cyc_call_site *site, struct cyc_image *image)
{
	const struct cyc_function *chain[MAX_TAIL_CALLS + 1] = { site->function };
	size_t length = 1;

	for (size_t i = 0; i < length; i++) {
		struct cyc_error ignored;
		struct cyc_flow flow;

		if (!chain[i] || cyc_flow_analyse(image, chain[i], &flow, &ignored) || flow.is_uncertain)
			return false;
		for (const struct cyc_exit *way = flow.exits; way < flow.exits + flow.exit_count; way++) {
			if (way->target && length < CYC_COUNT(chain))
				chain[length++] = cyc_image_function_at(image, way->target);
			else if ((way->kind == CYC_EXIT_RETURN || (site->switches_stack && !way->target)) &&
				 site->exit_count < CYC_MAX_EXITS)
				site->exits[site->exit_count++] = way->address;
			else
				return false;
		}
	}
	return true;
}

static int analyse_function(struct cyc_call_site *site, const struct cyc_site_context *context,
			    const struct cyc_flow *flow, struct cyc_error *err)
{
	struct cyc_return_sites returns = { 0 };

	site->may_miss_end = context->jumps_far && !flow->entry_is_loop && !flow->is_leaf;
	if (!site->function)
		return 0;
	if (!find_exits(site, context->image))
		site->exit_count = 0;

	const int status = context->wants_only_return
				   ? cyc_flow_return_sites(context->image, site->function, &returns, err)
				   : 0;

	if (!status && returns.is_complete && returns.count == 1)
		site->only_return = returns.sites[0].address;
	return status;
}

static void take_hazards(struct cyc_call_site *site, const struct cyc_site_context *context,
			 const struct cyc_hazards *hazards)
{
	const bool may_svc = hazards->has_svc || hazards->is_open;
	const bool is_open = hazards->is_open || (hazards->has_svc && context->svc.is_open);

	site->may_svc = may_svc;
	site->names_software_irq = hazards->names_wanted;
	site->may_request = may_svc || hazards->names_system || hazards->names_wanted;
	site->may_break = is_open || hazards->has_breakpoint;
	site->switches_stack = hazards->switches.count;
	site->sleeps = is_open ? context->sleeps : hazards->sleeps;
	site->names_counter = hazards->names_counter;
	site->spins = hazards->spins;
	site->polls = hazards->polls;
	if (!may_svc)
		return;
	site->yields = context->svc.switches;
	for (size_t i = 0; i < context->svc.sleeps.count; i++)
		cyc_places_add(&site->sleeps, context->svc.sleeps.addresses[i]);
}

int cyc_call_site_analyse(struct cyc_call_site *site, const struct cyc_site_context *context,
			  struct cyc_error *err)
{
	struct cyc_image *image = context->image;
	const bool is_region = site->site.kind == CYC_SITE_REGION;
	const struct cyc_function *function = image ? cyc_image_function_at(image, site->site.from) : NULL;
	struct cyc_flow flow = { .entry_is_loop = true, .calls_itself = true };
	struct cyc_hazards hazards = { .is_open = true };
	int status = 0;

	if (function && (is_region ? site->site.is_inlined || cyc_function_holds(function, site->site.to)
				   : function->address == site->site.from)) {
		site->function = function;
		status = cyc_flow_analyse(image, function, &flow, err);
	}
	if (!status && site->function)
		status = cyc_hazards_analyse(image, function, context->software_irq, &hazards, err);
	if (status)
		return status;
	site->entry_is_loop = flow.entry_is_loop;
	site->may_recurse = flow.calls_itself;
	site->may_call = !flow.is_leaf || hazards.has_svc;
	take_hazards(site, context, &hazards);
	if (!is_region)
		return analyse_function(site, context, &flow, err);
	analyse_region(site, image, &flow);
	if (site->site.is_inlined) {
		site->exit_count = 0;
		site->entry_is_loop = site->site.starts_at_loop;
		site->may_miss_end = context->jumps_far && site->may_call && !site->entry_is_loop;
	}
	return 0;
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

int cyc_site_context_make(struct cyc_image *image, const uint32_t *svc_handler,
			  struct cyc_site_context *context, struct cyc_error *err)
{
	const struct cyc_function *handler =
		image && svc_handler ? cyc_image_function_at(image, *svc_handler) : NULL;

	*context = (struct cyc_site_context){ .image = image, .sleeps = { .has_more = true } };
	if (!image)
		return 0;
	context->sleeps = cyc_hazards_all_sleeps(image);
	context->jumps_far = can_jump_far(image);
	return handler ? cyc_hazards_analyse(image, handler, 0, &context->svc, err) : 0;
}

bool cyc_call_site_is_exit(const struct cyc_call_site *site, uint32_t address)
{
	for (size_t i = 0; i < site->exit_count; i++) {
		if (site->exits[i] == address)
			return true;
	}
	return false;
}
