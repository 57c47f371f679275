/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times parts of the library that no command shows alone.
 *   parts image FILE NAME   seconds to open, to resolve NAME, to analyse it, and for 200,000 source look-ups
 *   parts trace             bytes a second decoded, raw and framed */
#include "base/array.h"
#include "image/code/flow.h"
#include "image/site.h"
#include "image/source.h"
#include "trace/swo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LOOKUPS 200000
#define TRACE_ROUNDS 1000

static double lap(double *start)
{
	struct timespec now;
	const double before = *start;

	clock_gettime(CLOCK_MONOTONIC, &now);
	*start = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
	return *start - before;
}

static size_t look_up_sources(struct cyc_image *image)
{
	const uint32_t first = cyc_image_function(image, 0)->address;
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	size_t known = 0;

	for (uint32_t i = 0; i < LOOKUPS; i++)
		known += cyc_source_at(image, first + 2 * (i * 7919 % LOOKUPS), chain, CYC_COUNT(chain)) &&
			 chain[0].line;
	return known;
}

static int time_image(const char *path, const char *name, struct cyc_error *err)
{
	struct cyc_image *image;
	struct cyc_site site;
	struct cyc_flow flow;
	double start = 0;

	lap(&start);
	if (cyc_image_open(path, 0, &image, err))
		return CYC_INVALID;
	printf("%zu %f ", cyc_image_info(image)->function_count, lap(&start));

	int status = cyc_site_resolve(image, name, &site, err);

	printf("%f ", lap(&start));
	if (!status)
		status = cyc_flow_analyse(image, cyc_image_function_at(image, site.from), &flow, err);
	printf("%f ", lap(&start));
	if (!status && look_up_sources(image) < LOOKUPS * 9 / 10)
		status = cyc_fail(err, CYC_INVALID, "too few addresses have a line");
	printf("%f\n", lap(&start));
	cyc_image_unref(image);
	return status;
}

static void count_packet(void *context, const struct cyc_itm_packet *packet)
{
	*(uint64_t *)context += packet->kind == CYC_ITM_PC_SAMPLE;
}

/* A PC sample, an exception and their timestamps: 14 bytes, which also fill one frame. */
static int time_trace(bool is_framed, struct cyc_error *err)
{
	static const uint8_t raw[] = { 0x17, 0x10, 2,    0,    8,    0xC0, 0xFF,
				       0x7F, 0x0E, 0x0F, 0x10, 0xC0, 0x82, 0x01 };
	static uint8_t bytes[4096 * CYC_TPIU_FRAME_SIZE];
	uint8_t frame[CYC_TPIU_FRAME_SIZE] = { 1 << 1 | 1 };
	const struct cyc_swo_format format = { .is_framed = is_framed, .stream = 1 };
	const size_t unit = is_framed ? sizeof(frame) : sizeof(raw);
	struct cyc_swo swo;
	uint64_t samples = 0;
	double start = 0;

	memcpy(frame + 1, raw, sizeof(raw));
	for (size_t i = 2; i < sizeof(frame) - 1; i += 2) {
		frame[15] |= (uint8_t)((frame[i] & 1) << i / 2);
		frame[i] &= 0xFE;
	}
	for (size_t i = 0; i < 4096; i++)
		memcpy(bytes + i * unit, is_framed ? frame : raw, unit);
	cyc_swo_init(&swo, &format, count_packet, &samples);
	lap(&start);
	for (int i = 0; i < TRACE_ROUNDS; i++)
		cyc_swo_feed(&swo, bytes, 4096 * unit);
	cyc_itm_finish(&swo.itm);
	printf("%.0f%c", 4096.0 * (double)unit * TRACE_ROUNDS / lap(&start), is_framed ? '\n' : ' ');
	return samples == 4096 * TRACE_ROUNDS ? 0 : cyc_fail(err, CYC_GARBLED, "packets were lost");
}

int main(int argc, char **argv)
{
	struct cyc_error err = { .message = "usage: parts image FILE NAME | parts trace" };

	if (argc == 4 && !strcmp(argv[1], "image") && !time_image(argv[2], argv[3], &err))
		return EXIT_SUCCESS;
	if (argc == 2 && !strcmp(argv[1], "trace") && !time_trace(false, &err) && !time_trace(true, &err))
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", err.message);
	return EXIT_FAILURE;
}
