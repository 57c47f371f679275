/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The failures that every USB back end meets, each with its cure. */
#include "probe/discovery.h"

int cyc_probe_fail_denied(const struct cyc_probe *probe, struct cyc_error *err)
{
	return cyc_fail(err, CYC_NO_PROBE,
			"no permission to open the probe at USB %s; put the udev rule SUBSYSTEM==\"usb\", "
			"ATTRS{idVendor}==\"%04x\", ATTRS{idProduct}==\"%04x\", TAG+=\"uaccess\" in "
			"/etc/udev/rules.d/60-cyccnt.rules and plug it in again",
			probe->usb_path, probe->vendor_id, probe->product_id);
}

int cyc_probe_fail_held(const struct cyc_probe *probe, struct cyc_error *err)
{
	return cyc_fail(
		err, CYC_NO_PROBE,
		"another program holds the probe at USB %s; close it, or if it is OpenOCD, join it with "
		"--probe openocd; if it is cyccntd, use --board NAME",
		probe->usb_path);
}

int cyc_probe_fail_unplugged(struct cyc_error *err)
{
	return cyc_fail(err, CYC_NO_PROBE,
			"the probe was unplugged; check its cable and run the command again");
}
