/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles of the next seconds, taken from the running sampler. */
#include "daemon/board.h"

#define PROFILE_POLL_NS (200 * CYC_NS_PER_MS)

void cyc_board_feed_taps(struct cyc_board *board, struct cyc_image *image,
			 const struct cyc_slice_event *slice)
{
	for (struct cyc_tap *tap = board->taps; tap; tap = tap->next) {
		/* One profile has one image: the newest. */
		if (tap->image != image) {
			cyc_image_unref(tap->image);
			tap->image = cyc_image_ref(image);
			cyc_map_clear(&tap->pcs);
			tap->sum = (struct cyc_slice_event){ 0 };
		}
		cyc_map_merge(&tap->pcs, slice->pcs);
		tap->sum.ns += slice->ns;
		tap->sum.asleep += slice->asleep;
		tap->sum.halted += slice->halted;
		tap->sum.unreadable += slice->unreadable;
		tap->clock_hz = board->figures.clock_hz;
	}
}

static int add_up(struct cyc_tap *tap, uint64_t started_ns, struct cyc_result **result, struct cyc_error *err)
{
	const struct cyc_image_info *info = tap->image ? cyc_image_info(tap->image) : NULL;
	struct cyc_image *image = NULL;
	int status =
		info ? cyc_image_load(info->name, info->bytes, info->size, info->offset, &image, err) : 0;

	tap->sum.pcs = &tap->pcs;

	const struct cyc_event events[] = {
		{ .kind = CYC_EVENT_CLOCK, .clock = { .hz = tap->clock_hz, .source = CYC_CLOCK_MEASURED } },
		{ .kind = CYC_EVENT_SLICE, .slice = tap->sum },
		{ .kind = CYC_EVENT_PROGRESS, .progress = { .ns = tap->sum.ns } },
	};

	if (!status)
		status = cyc_result_new(image, NULL, started_ns, result, err);
	for (size_t i = 0; !status && i < CYC_COUNT(events); i++)
		status = cyc_result_add(*result, &events[i], err);
	cyc_image_unref(image);
	return status;
}

int cyc_board_profile(struct cyc_board *board, uint64_t duration_ns, bool (*gone)(void *), void *context,
		      struct cyc_result **result, struct cyc_error *err)
{
	const uint64_t started_ns = cyc_clock_wall();
	const uint64_t end_ns = cyc_clock_now() + duration_ns;
	struct cyc_tap tap = { 0 };

	pthread_mutex_lock(&board->lock);
	tap.next = board->taps;
	board->taps = &tap;
	pthread_mutex_unlock(&board->lock);
	while (cyc_clock_now() < end_ns && !board->stopping && !gone(context))
		cyc_clock_sleep_until(CYC_MIN(end_ns, cyc_clock_now() + PROFILE_POLL_NS));
	pthread_mutex_lock(&board->lock);
	for (struct cyc_tap **link = &board->taps; *link; link = &(*link)->next) {
		if (*link == &tap) {
			*link = tap.next;
			break;
		}
	}

	const enum cyc_board_state state = board->figures.state;

	pthread_mutex_unlock(&board->lock);

	const int status = tap.sum.ns
				   ? add_up(&tap, started_ns, result, err)
				   : cyc_fail(err, CYC_BUSY, "board %s took no sample in that time; it is %s",
					      board->name, cyc_board_state_name(state));

	cyc_image_unref(tap.image);
	cyc_map_release(&tap.pcs);
	return status;
}
