/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Variables of every type, with known values. Those named in main change as it runs. */
#include "field.h"

#include <stdbool.h>

enum mode {
	MODE_FAULT = -1,
	MODE_IDLE,
	MODE_RUN = 200
};

struct node {
	struct node *next;
	int32_t value;
};

struct motor {
	float torque;
	int16_t speed;
	enum mode mode;
	struct {
		uint32_t enabled : 1;
		int32_t trim : 5;
		uint32_t errors : 11;
	};
	union {
		uint32_t raw;
		uint8_t bytes[4];
	} status;
	double energy;
	bool braking;
};

struct __attribute__((packed)) frame {
	uint8_t kind;
	uint64_t stamp;
	uint8_t low : 3;
	int32_t across : 31;
};

struct hidden;
extern struct hidden hidden_object;
void other_file_run(void);

volatile struct motor motor = { 1.5f, -1200, MODE_FAULT, { 1, -7, 1234 }, { 0x11223344 }, 0.1, true };
volatile struct frame frame __attribute__((aligned(4))) = { 9, 0xfedcba9876543210, 5, -123456789 };
volatile int8_t grid[3][4] = { [2] = { 1, 2, -3, 4 } };
volatile enum mode last_mode = MODE_RUN;
struct node second = { 0, 22 }, first = { &second, 11 };
struct node *volatile list = &first;
struct hidden *volatile handle = &hidden_object;
struct node *volatile peripheral = (struct node *)0x40000024;
struct node *volatile wild = (struct node *)0x3f000000;
void *volatile anything;
static volatile uint16_t level = 7;
static const uint32_t folded = 40503;
static uint32_t never_read;

volatile uint32_t turns;
volatile uint32_t square;             /* 100 for a quarter of the time, else 0 */
volatile uint64_t wide = 0x100000000; /* both halves change together */
struct node *volatile roaming;

KEEP uint32_t step(uint32_t argument)
{
	static volatile uint32_t calls = 3;
	volatile uint32_t scratch = argument * folded;

	never_read = argument;
	return scratch + calls + level;
}

int main(void)
{
	sink = motor.speed + frame.kind + grid[0][0] + last_mode + !list + !handle + !peripheral + !wild +
	       !anything;
	other_file_run();
	for (uint32_t high = 1;; high++) {
		turns++;
		wide = (uint64_t)high << 32 | high;
		square = 100;
		roaming = &first;
		burn(4000);
		square = 0;
		roaming = &second;
		burn(12000);
		sink = step(high);
	}
}
