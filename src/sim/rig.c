/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/rig.h"

#include "base/array.h"
#include "sim/probe/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <umockdev.h>

#ifndef PKGLIBDIR
#define PKGLIBDIR "/usr/local/lib/" PACKAGE
#endif

#define UMOCKDEV_LIBRARY "libumockdev-preload.so.0"
#define SHIM_LIBRARY "libcyccnt-sim-shim.so"
#define RESTARTED "CYCCNT_SIM_RESTARTED"
#define HUB "/devices/cyccnt-sim/usb1"

struct sim_rig {
	GMutex lock;
	UMockdevTestbed *testbed;
	char *folder;
};

static void prepend(const char *variable, const char *entry)
{
	const char *old = getenv(variable);
	char *list = g_strconcat(entry, old && *old ? ":" : NULL, old, NULL);

	setenv(variable, list, 1);
	g_free(list);
}

int sim_rig_preload(char **argv, struct cyc_error *err)
{
	const char *preloaded = getenv("LD_PRELOAD");
	bool restarted = getenv(RESTARTED);

	unsetenv(RESTARTED);
	if (restarted || (preloaded && strstr(preloaded, UMOCKDEV_LIBRARY)))
		return 0;

	char *program = g_file_read_link("/proc/self/exe", NULL);

	prepend("LD_PRELOAD", UMOCKDEV_LIBRARY);
	setenv(RESTARTED, "1", 1);
	if (program)
		execv(program, argv);
	g_free(program);
	return cyc_fail(err, CYC_SYSTEM, "cannot start again under umockdev: %s", strerror(errno));
}

/* The shim is beside the program in the build folder, and in the library folder once installed. LD_PRELOAD
 * cannot hold a space, so such a folder goes on the search path instead. */
static int preload_shim(struct cyc_error *err)
{
	char *program = g_file_read_link("/proc/self/exe", NULL),
	     *here = g_path_get_dirname(program ? program : ".");
	char *moved = g_build_filename(here, "..", "lib", PACKAGE, NULL);
	const char *folders[] = { here, moved, PKGLIBDIR };
	bool found = false;

	for (size_t i = 0; i < CYC_COUNT(folders) && !found; i++) {
		char *path = g_build_filename(folders[i], SHIM_LIBRARY, NULL);

		found = !access(path, R_OK);
		if (found && strchr(path, ' '))
			prepend("LD_LIBRARY_PATH", folders[i]);
		if (found)
			prepend("LD_PRELOAD", strchr(path, ' ') ? SHIM_LIBRARY : path);
		g_free(path);
	}
	g_free(moved);
	g_free(here);
	g_free(program);
	return found ? 0
		     : cyc_fail(err, CYC_SYSTEM, "cannot find %s in %s; install cyccnt again", SHIM_LIBRARY,
				PKGLIBDIR);
}

static int add_device(struct sim_rig *rig, const char *path, unsigned address,
		      const struct sim_device *device, struct cyc_error *err)
{
	GString *text = g_string_new(NULL);
	GError *error = NULL;
	const char *const strings[][2] = { { "manufacturer", device->maker },
					   { "product", device->product },
					   { "serial", device->serial } };

	g_string_printf(text,
			"P: %s\nN: bus/usb/001/%03u\nE: SUBSYSTEM=usb\nE: DEVTYPE=usb_device\nE: "
			"DEVNAME=/dev/bus/usb/001/%03u\n"
			"E: BUSNUM=001\nE: DEVNUM=%03u\nA: busnum=1\\n\nA: devnum=%u\\n\nA: speed=%u\\n\nA: "
			"bConfigurationValue=1\\n\n"
			"A: idVendor=%04x\\n\nA: idProduct=%04x\\n\n",
			path, address, address, address, address, device->endpoint_size == 64 ? 12 : 480,
			device->vendor, device->product_id);
	for (size_t i = 0; i < CYC_COUNT(strings); i++) {
		char *escaped = g_strescape(strings[i][1], NULL);

		if (*escaped)
			g_string_append_printf(text, "A: %s=%s\\n\n", strings[i][0], escaped);
		g_free(escaped);
	}
	g_string_append(text, "H: descriptors=");
	for (size_t i = 0; i < device->descriptors_size; i++)
		g_string_append_printf(text, "%02X", device->descriptors[i]);
	g_string_append_c(text, '\n');
	g_mutex_lock(&rig->lock);

	int status = umockdev_testbed_add_from_string(rig->testbed, text->str, &error)
			     ? 0
			     : cyc_fail(err, CYC_SYSTEM, "umockdev refuses the probe: %s", error->message);

	g_mutex_unlock(&rig->lock);
	g_clear_error(&error);
	g_string_free(text, TRUE);
	return status;
}

int sim_rig_plug(struct sim_rig *rig, unsigned board, unsigned address, const struct sim_device *device,
		 struct cyc_error *err)
{
	char path[64];

	snprintf(path, sizeof(path), HUB "/1-%u", board + 1);
	return add_device(rig, path, address, device, err);
}

void sim_rig_unplug(struct sim_rig *rig, unsigned board)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys" HUB "/1-%u", board + 1);
	g_mutex_lock(&rig->lock);
	umockdev_testbed_uevent(rig->testbed, path, "remove");
	umockdev_testbed_remove_device(rig->testbed, path);
	g_mutex_unlock(&rig->lock);
}

int sim_rig_new(struct sim_rig **result, struct cyc_error *err)
{
	static const struct sim_device hub = {
		0x1d6b,
		0x0002,
		512,
		"cyccnt",
		"Virtual root hub",
		.descriptors = { 18, 1, 0, 2,  9, 0, 1, 64, 0x6b, 0x1d, 2, 0, 0, 1, 0, 0, 0,
				 1,  9, 2, 18, 0, 1, 1, 0,  0xe0, 0,    9, 4, 0, 0, 0, 9 },
		.descriptors_size = 36,
	};

	if (access(g_get_tmp_dir(), W_OK))
		return cyc_fail(err, CYC_SYSTEM, "cannot write to %s: %s; set TMPDIR", g_get_tmp_dir(),
				strerror(errno));
	/* Adding a variable moves the environment, which the testbed's thread reads at every wrapped call.
	 * So all are added before it starts, and the folder's name only replaces a value. */
	setenv(SIM_RIG_VARIABLE, "", 1);
	setenv("UMOCKDEV_DIR", "", 0);
	/* AddressSanitizer refuses to run behind a preloaded library unless it is told to. */
	prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
	if (preload_shim(err))
		return err->status;

	struct sim_rig *rig = *result = g_new0(struct sim_rig, 1);

	g_mutex_init(&rig->lock);
	rig->testbed = umockdev_testbed_new();
	rig->folder = umockdev_testbed_get_root_dir(rig->testbed);
	if (!umockdev_in_mock_environment())
		return cyc_fail(err, CYC_SYSTEM, "%s did not load; install umockdev", UMOCKDEV_LIBRARY);
	setenv(SIM_RIG_VARIABLE, rig->folder, 1);
	return add_device(rig, HUB, 1, &hub, err);
}

void sim_rig_free(struct sim_rig *rig)
{
	if (!rig)
		return;
	g_object_unref(rig->testbed);
	g_mutex_clear(&rig->lock);
	g_free(rig->folder);
	g_free(rig);
}

const char *sim_rig_folder(const struct sim_rig *rig)
{
	return rig->folder;
}
