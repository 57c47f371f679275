/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/swo.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

#define ITM_STIMULUS(port) (0xe0000000U + 4U * (port))
#define ITM_TER 0xe0000e00U
#define ITM_TCR 0xe0000e80U
#define ITM_LAR 0xe0000fb0U
#define TCR_WRITABLE 0x007f0f1fU
#define TCR_ON 0x00010001U      /* with bus ID 1 */
#define TCR_TRACING 0x0001000bU /* and timestamps at the core's clock, and the DWT's packets */

#define TPIU 0xe0040000U
#define TPIU_CSPSR 0x004U
#define TPIU_ACPR 0x010U
#define TPIU_SPPR 0x0f0U
#define TPIU_FFCR 0x304U
#define TPIU_LAR 0xfb0U
#define ACPR_MAX 0x1fffU
#define SPPR_MASK 3U
#define SPPR_UART 2U
#define FFCR_FORMATTER 2U
#define FUNNEL_PORTS 3U

#define DWT_CTRL_SAMPLE_DIVIDER 0x21eU /* CYCTAP and POSTPRESET; all set is 16384 cycles */
#define DWT_CTRL_CYCTAP (1U << 9)
#define DWT_CTRL_PCSAMPLENA (1U << 12)
#define DWT_CTRL_EXCTRCENA (1U << 16)
#define DWT_CTRL_PACKETS 0x007f1000U /* everything that sends one */

#define BAUD_TOLERANCE 0.02
#define MAX_DIVISORS 64
#define TRIED_RATES 4
#define BITS_PER_SAMPLE 90
#define SAMPLE_SHARE 0.45

#define TEST_PORT 31U
#define TEST_WORD 0x6e3c5aa5U
#define TEST_NS (300 * CYC_NS_PER_MS)
#define TEST_TRIES 20
#define TEST_PAUSE_NS (2 * CYC_NS_PER_MS)

int cyc_swo_port_check(const struct cyc_target *target, struct cyc_error *err)
{
	if (!target->core.has_trace)
		return cyc_fail(err, CYC_UNSUPPORTED, "this %s sends no trace over SWO", target->core.name);
	if (target->core.counter == CYC_COUNTER_WIPED)
		return cyc_target_need_counter(target, err);
	if (!target->link->info.swo_baud)
		return cyc_fail(err, CYC_INVALID,
				"tracing needs the SWO pin; wire it to the probe, and add --swo 2M");
	return 0;
}

static uint32_t port_base(const struct cyc_target *target)
{
	return target->core.chip && target->core.chip->swo_block ? target->core.chip->swo_block : TPIU;
}

/* The locks cannot be read back, and only ever stop software on the core. */
static int unlock(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	struct cyc_batch batch = { 0 };

	cyc_batch_write(&batch, ITM_LAR, CORESIGHT_KEY);
	if (chip && chip->swo_block) {
		cyc_batch_write(&batch, chip->swo_block + TPIU_LAR, CORESIGHT_KEY);
		cyc_batch_write(&batch, chip->swo_funnel + TPIU_LAR, CORESIGHT_KEY);
	}
	return cyc_target_run(target, &batch, err);
}

/* Twice, since a lock can be opened only once its unit has a clock again. */
static int set_up_again(struct cyc_target *target, struct cyc_error *err)
{
	int status = cyc_target_rearm(target, err);

	if (!status)
		status = unlock(target, err);
	return status ? status : cyc_target_rearm(target, err);
}

/* In this order, since it is undone in reverse: the sources fall silent before their way out goes. */
static int route(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	const uint32_t base = port_base(target);
	int status = 0;

	for (size_t i = 0; chip && i < CYC_COUNT(chip->swo) && chip->swo[i].address && !status; i++)
		status = cyc_target_change(target, chip->swo[i].address, chip->swo[i].mask, chip->swo[i].mask,
					   err);
	if (!status)
		status = unlock(target, err);
	if (!status && base != TPIU && chip)
		status = cyc_target_change(target, chip->swo_funnel, FUNNEL_PORTS, FUNNEL_PORTS, err);
	if (!status && base == TPIU)
		status = cyc_target_change(target, TPIU + TPIU_CSPSR, UINT32_MAX, 1, err);
	if (!status && base == TPIU)
		status = cyc_target_change(target, TPIU + TPIU_FFCR, FFCR_FORMATTER, 0, err);
	if (!status)
		status = cyc_target_change(target, base + TPIU_SPPR, SPPR_MASK, SPPR_UART, err);
	if (!status)
		status = cyc_target_change(target, base + TPIU_ACPR, ACPR_MAX, 0, err);
	return status ? status : cyc_target_change(target, ITM_TCR, TCR_WRITABLE, TCR_ON, err);
}

/* Leaves port->baud 0 if the two ends have no rate in common. */
static int agree_on_baud(struct cyc_target *target, uint32_t most_baud, struct cyc_swo_port *port,
			 struct cyc_error *err)
{
	const double wanted = most_baud * (1 + BAUD_TOLERANCE);
	uint32_t divisor = (uint32_t)ceil(port->trace_hz / wanted);

	port->baud = 0;
	for (uint32_t i = 0; i < MAX_DIVISORS && divisor - 1 <= ACPR_MAX; i++) {
		const uint32_t baud = port->trace_hz / divisor;
		uint32_t actual = 0;
		const int status = cyc_link_swo_start(target->link, baud, port->trace_hz, &actual, err);

		if (status)
			return status;
		if (fabs((double)actual / baud - 1) <= BAUD_TOLERANCE) {
			port->baud = baud;
			return cyc_target_change(target, port_base(target) + TPIU_ACPR, ACPR_MAX, divisor - 1,
						 err);
		}
		divisor += 1 + divisor / 32;
	}
	return 0;
}

enum hearing {
	SILENCE,
	NOISE,
	CLEAR,
};

/* Sends a word through the ITM until it comes back. That needs nothing of the firmware, which may be asleep.
 */
static int listen(struct cyc_target *target, enum hearing *hearing, struct cyc_error *err)
{
	static const uint8_t packet[] = { TEST_PORT << 3 | 3, TEST_WORD & 0xff, TEST_WORD >> 8 & 0xff,
					  TEST_WORD >> 16 & 0xff, TEST_WORD >> 24 };
	const uint64_t deadline_ns = cyc_clock_now() + TEST_NS;
	uint8_t bytes[sizeof(packet) + CYC_LINK_SWO_CHUNK] = { 0 };

	for (uint32_t attempt = 0; attempt < TEST_TRIES || cyc_clock_now() < deadline_ns; attempt++) {
		size_t size = 0;
		bool lost;
		/* The silence may be a standby's doing. */
		int status = *hearing == SILENCE && attempt % TEST_TRIES == TEST_TRIES / 2
				     ? set_up_again(target, err)
				     : 0;

		if (!status)
			status = cyc_target_write(target, ITM_STIMULUS(TEST_PORT), TEST_WORD, err);
		cyc_clock_sleep_until(cyc_clock_now() + TEST_PAUSE_NS);
		if (!status)
			status = cyc_link_swo_read(target->link, bytes + sizeof(packet), CYC_LINK_SWO_CHUNK,
						   &size, &lost, err);
		if (status && status != CYC_GARBLED)
			return status;
		if (size)
			*hearing =
				memmem(bytes, sizeof(packet) + size, packet, sizeof(packet)) ? CLEAR : NOISE;
		if (*hearing == CLEAR)
			break;
		memmove(bytes, bytes + size, sizeof(packet));
	}
	return 0;
}

static int explain_deafness(const struct cyc_target *target, enum hearing hearing, uint32_t baud,
			    uint64_t core_hz, struct cyc_error *err)
{
	if (!baud)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"the probe and a %s core have no SWO rate in common near %s baud; try another --swo",
			cyc_format_frequency((double)core_hz).text,
			cyc_format_count(target->link->info.swo_baud).text);
	if (hearing == NOISE)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"SWO at %s baud arrives as garbage; lower --swo, or check that the trace clock is "
			"the core's %s, or a half, a quarter or twice that",
			cyc_format_count(baud).text, cyc_format_frequency((double)core_hz).text);
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"nothing arrives on SWO; check that the pin is wired to the probe, and that the firmware %s",
		target->core.chip ? "does not use it for something else"
				  : "routes SWO to it and turns the trace clock on");
}

/* The trace clock is the core's on most chips, and a simple fraction of it on most others. The core's may
 * have been measured less closely than a UART needs. */
static int find_rate(struct cyc_target *target, uint64_t core_hz, struct cyc_swo_port *port,
		     struct cyc_error *err)
{
	const uint64_t own_hz = target->core.chip ? target->core.chip->trace_hz : 0;
	const uint64_t clocks[] = { own_hz,
				    core_hz,
				    core_hz / 2,
				    core_hz / 4,
				    core_hz * 2,
				    core_hz * 95 / 100,
				    core_hz * 105 / 100,
				    core_hz * 90 / 100,
				    core_hz * 110 / 100 };
	enum hearing hearing = SILENCE;
	uint32_t first_baud = 0;

	for (size_t i = !own_hz; i < CYC_COUNT(clocks) && (!first_baud || hearing == NOISE); i++) {
		port->trace_hz = (uint32_t)CYC_MIN(clocks[i], UINT32_MAX);

		/* A probe may not keep to the rate that it reports, so the likeliest clock gets lower ones
		 * too. */
		const uint32_t rates = first_baud ? 1 : TRIED_RATES;

		for (uint32_t halvings = 0; halvings < rates && (!halvings || hearing == NOISE); halvings++) {
			int status = agree_on_baud(
				target, CYC_MAX(target->link->info.swo_baud >> halvings, 1), port, err);

			if (!status && port->baud)
				status = listen(target, &hearing, err);
			if (status || hearing == CLEAR)
				return status;
			if (!first_baud)
				first_baud = port->baud;
		}
	}
	return explain_deafness(target, hearing, first_baud, core_hz, err);
}

static int test_port(struct cyc_target *target, uint64_t core_hz, struct cyc_swo_port *port,
		     struct cyc_error *err)
{
	const uint32_t mark = cyc_target_mark(target);
	int status = cyc_target_change(target, ITM_TER, 1U << TEST_PORT, 1U << TEST_PORT, err);

	if (!status)
		status = find_rate(target, core_hz, port, err);
	return status ? status : cyc_target_restore(target, mark, err);
}

int cyc_swo_port_open(struct cyc_target *target, uint64_t core_hz, struct cyc_swo_port *port,
		      struct cyc_error *err)
{
	if (!core_hz)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"SWO's rate depends on the core clock, which cannot be measured; give --clock");

	int status = cyc_target_enable_counter(target, err);

	if (!status)
		status = route(target, err);
	if (!status)
		status = test_port(target, core_hz, port, err);
	if (!status)
		status = cyc_target_change(target, DWT_CTRL, DWT_CTRL_PACKETS, 0, err);
	if (!status)
		status = cyc_target_change(target, ITM_TCR, TCR_WRITABLE, TCR_TRACING, err);
	port->has_samples = target->core.counter == CYC_COUNTER_READY &&
			    cyc_swo_port_sample_load(port, core_hz, CYC_SWO_SAMPLE_CYCLES) <= SAMPLE_SHARE;
	return status || !port->has_samples ? status
					    : cyc_swo_port_sample(target, CYC_SWO_SAMPLE_CYCLES, err);
}

double cyc_swo_port_sample_load(const struct cyc_swo_port *port, uint64_t core_hz, uint32_t cycles)
{
	return (double)core_hz / cycles * BITS_PER_SAMPLE / port->baud;
}

/* The divider may change only while sampling is off. */
int cyc_swo_port_sample(struct cyc_target *target, uint32_t cycles, struct cyc_error *err)
{
	int status = cyc_target_change(target, DWT_CTRL, DWT_CTRL_PCSAMPLENA, 0, err);

	if (status || !cycles)
		return status;
	status = cyc_target_change(target, DWT_CTRL, DWT_CTRL_SAMPLE_DIVIDER,
				   DWT_CTRL_CYCTAP | (cycles / 1024 - 1) << 1, err);
	return status ? status
		      : cyc_target_change(target, DWT_CTRL, DWT_CTRL_PCSAMPLENA, DWT_CTRL_PCSAMPLENA, err);
}

int cyc_swo_port_trace_exceptions(struct cyc_target *target, bool on, struct cyc_error *err)
{
	return cyc_target_change(target, DWT_CTRL, DWT_CTRL_EXCTRCENA, on ? DWT_CTRL_EXCTRCENA : 0, err);
}

int cyc_swo_port_restart(struct cyc_target *target, const struct cyc_swo_port *port, bool rearm,
			 struct cyc_error *err)
{
	uint32_t actual;
	const int status = rearm ? set_up_again(target, err) : 0;

	return status ? status : cyc_link_swo_start(target->link, port->baud, port->trace_hz, &actual, err);
}

static bool is_ours(const struct cyc_target *target, uint32_t address, uint32_t value)
{
	const struct cyc_journal_entry *entry = cyc_journal_find(&target->journal, address);

	return entry && !((entry->recent[0] ^ value) & entry->mask);
}

int cyc_swo_port_poll(struct cyc_target *target, bool *intact, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *tcr = cyc_batch_read(&batch, ITM_TCR);
	const uint32_t *ctrl = cyc_batch_read(&batch, DWT_CTRL);
	const uint32_t *dhcsr = cyc_target_queue_status(&batch);
	/* A repeat could lose the reset flag. */
	const int status = cyc_link_run(target->link, &batch, err);

	if (status)
		return status;
	cyc_target_take_status(target, *dhcsr);
	*intact = is_ours(target, ITM_TCR, *tcr) && is_ours(target, DWT_CTRL, *ctrl);
	return 0;
}
