/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/dap/dap.h"
#include "probe/discovery.h"
#include "probe/jlink/jlink.h"
#include "probe/link.h"
#include "probe/openocd/openocd.h"
#include "probe/stlink/stlink.h"

static int open_back_end(const struct cyc_probe_options *options, struct cyc_link **link,
			 struct cyc_error *err)
{
	if (options->kind == CYC_PROBE_OPENOCD || options->openocd_config_count)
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

int cyc_link_open(const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err)
{
	const int status = open_back_end(options, link, err);

	if (!status)
		(*link)->info.swo_baud = options->swo_baud;
	return status;
}
