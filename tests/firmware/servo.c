/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware of docs/deadline.md: a 1 kHz loop that now and then ends late, for two reasons. */
#include "board.h"

#ifndef TAPS
#define TAPS 64
#endif
#define TABLE_LENGTH 256
#define LOG_LENGTH 512

static volatile uint32_t steps;
static volatile int32_t position, drive;
static volatile int32_t gains[TABLE_LENGTH];
static volatile int32_t ring[LOG_LENGTH], saved[LOG_LENGTH];

__attribute__((noipa)) static void rebuild_gains(int32_t temperature)
{
	for (int32_t i = 0; i < TABLE_LENGTH; i++)
		gains[i] = 40000 / (temperature + i);
}

__attribute__((noipa)) static int32_t filter(uint32_t step)
{
	int32_t sum = 0;

	for (uint32_t i = 0; i < TAPS; i++)
		sum += ring[(step - i) % LOG_LENGTH] * gains[i];
	return sum / 4096;
}

__attribute__((noipa)) static void servo_step(uint32_t step)
{
	ring[step % LOG_LENGTH] = position;
	if (step % 250 == 0)
		rebuild_gains(20 + (int32_t)(step / 250 % 8));
	drive = filter(step);
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	servo_step(steps);
	steps++;
}

__attribute__((noipa)) static void log_flush(void)
{
	__asm__ volatile("cpsid i" ::: "memory");
	for (uint32_t i = 0; i < LOG_LENGTH; i++)
		saved[i] = ring[i];
	__asm__ volatile("cpsie i" ::: "memory");
}

__attribute__((noipa)) static void read_sensors(uint32_t turn)
{
	for (uint32_t i = 0; i < 400 + turn % 97; i++)
		position = (int32_t)i;
}

int main(void)
{
	timer_start(TIM2, TIM2_IRQn, 1000);
	for (uint32_t turn = 0;; turn++) {
		read_sensors(turn);
		if (turn % 32 == 0)
			log_flush();
	}
}
