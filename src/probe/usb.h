/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_USB_H
#define CYC_PROBE_USB_H

#include "probe/discovery.h"

struct libusb_context;
struct libusb_device_handle;

/* Adds the probes that libusb sees, in no order. */
int cyc_usb_scan(cyc_probe_list *list, struct cyc_error *err);

/* Opens the device in the probe's socket. */
int cyc_usb_open(struct libusb_context *context, const struct cyc_probe *probe,
		 struct libusb_device_handle **handle, struct cyc_error *err);

/* Explains a libusb error code met while opening the probe. */
int cyc_usb_fail(const struct cyc_probe *probe, int code, struct cyc_error *err);

#endif
