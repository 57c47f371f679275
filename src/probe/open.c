/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/dap/dap.h"
#include "probe/discovery.h"
#include "probe/jlink/jlink.h"
#include "probe/link.h"
#include "probe/openocd/openocd.h"
#include "probe/speed.h"
#include "probe/stlink/stlink.h"

static bool is_through_openocd(const struct cyc_probe_options *options)
{
	return options->kind == CYC_PROBE_OPENOCD || options->openocd_config_count;
}

static int open_back_end(const struct cyc_probe_options *options, struct cyc_link **link,
			 struct cyc_error *err)
{
	if (is_through_openocd(options))
		return cyc_openocd_open(options, link, err);

	struct cyc_probe probe;
	const int status = cyc_probe_choose(options, &probe, err);

	if (status)
		return status;
#if HAVE_CMSIS_DAP
	if (probe.kind == CYC_PROBE_CMSIS_DAP)
		return cyc_dap_open(&probe, options, link, err);
#endif
#if HAVE_JLINK
	if (probe.kind == CYC_PROBE_JLINK)
		return cyc_jlink_open(&probe, options, link, err);
#endif
#if HAVE_CMSIS_DAP || HAVE_JLINK
	if (probe.kind == CYC_PROBE_STLINK) {
		struct cyc_stlink_pipe *pipe;

		return cyc_stlink_pipe_open(&probe, &pipe, err)
			       ? err->status
			       : cyc_stlink_open(pipe, &probe, options, link, err);
	}
#endif
	return cyc_fail(err, CYC_UNSUPPORTED,
			"this build of cyccnt cannot drive %s probes, since it lacks %s; reach the probe "
			"through OpenOCD with -f",
			cyc_probe_kind_name(probe.kind),
			probe.kind == CYC_PROBE_JLINK ? "libjaylink" : "libusb");
}

/* Long wires may not even take the default clock. */
static int open_at_best_speed(const struct cyc_probe_options *options, struct cyc_link **link,
			      struct cyc_error *err)
{
	static const uint32_t first_hz[] = { CYC_DEFAULT_SPEED_HZ, 1000000, 200000 };
	struct cyc_probe_options tried = *options;
	int status = CYC_NO_TARGET;

	if (is_through_openocd(options))
		return cyc_fail(err, CYC_INVALID,
				"through OpenOCD the SWD clock cannot be chosen automatically; give a "
				"frequency such as 4MHz");
	for (size_t i = 0; i < CYC_COUNT(first_hz) && (status == CYC_NO_TARGET || status == CYC_GARBLED);
	     i++) {
		tried.speed_hz = first_hz[i];
		status = open_back_end(&tried, link, err);
	}
	if (status)
		return status;
	status = cyc_speed_choose(*link, err);
	if (status) {
		cyc_link_close(*link);
		*link = NULL;
	}
	return status;
}

int cyc_link_open(const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err)
{
	const int status = options->speed_hz == CYC_SPEED_AUTO ? open_at_best_speed(options, link, err)
							       : open_back_end(options, link, err);

	if (!status)
		(*link)->info.swo_baud = options->swo_baud;
	return status;
}
