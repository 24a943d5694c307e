/* Time per step of a chain of N processes over shared memory: each copies 512 bytes from the
 * next and publishes 512, and may be 8 samples ahead of its reader. Timed by process 0, once
 * the chain has had the steps to fill. A waiter yields, which is the quickest way here.
 * Process i is pinned to CPU i % CPUS. */
#include "floor.h"

#define MAX_PROCS 256
#define BYTES 512
#define HISTORY 8

struct model {
	_Alignas(64) _Atomic long published;
	_Alignas(64) _Atomic long latched;
	_Alignas(64) char slot[HISTORY][BYTES];
};
struct chain {
	_Alignas(64) _Atomic int over;
	struct model model[MAX_PROCS];
};

static struct chain *chain;
char buf[BYTES];

static void await(_Atomic long *count, long least) {
	while (atomic_load(count) < least) {
		if (atomic_load(&chain->over)) exit(0);
		sched_yield();
	}
}

int main(int argc, char **argv) {
	int procs = argc == 4 ? atoi(argv[1]) : 0, cpus = argc == 4 ? atoi(argv[2]) : 0, me = 0;
	if (procs < 2 || procs > MAX_PROCS || cpus < 1) {
		fprintf(stderr, "usage: %s PROCS CPUS SECONDS\n", argv[0]);
		return 2;
	}
	double seconds = atof(argv[3]);
	chain = shared(sizeof *chain);
	for (int i = 1; i < procs && !me; i++) {
		pid_t child = fork();
		if (child < 0) die("fork");
		if (!child) me = i;
	}
	deadline(seconds + 30);
	pin(me % cpus);

	struct model *self = &chain->model[me];
	long warm = HISTORY * procs, step = 0;
	for (int64_t began = 0;; step++) {
		if (me) await(&self[-1].latched, step + 1 - HISTORY);
		memcpy(self->slot[step % HISTORY], buf, BYTES);
		atomic_store(&self->published, step + 1);
		if (me < procs - 1) {
			await(&self[1].published, step + 1);
			memcpy(buf, self[1].slot[step % HISTORY], BYTES);
			atomic_store(&self->latched, step + 1);
		}
		if (me || step < warm) continue;
		int64_t now = now_ns();
		if (!began) began = now;
		if (now - began > seconds * 1e9) {
			printf("shm_chain procs=%d mean_us=%.3f\n", procs, (now - began) / 1e3 / (step - warm));
			break;
		}
	}
	atomic_store(&chain->over, 1);
	while (wait(NULL) > 0) {}
}
