// The emulator's parts. It runs one block at a time, with a fiber for each thread.
//
// The kernel is built at -O0 with the compiler's thread-sanitizer and coverage hooks, which hooks.cpp implements.
// So the emulator sees every memory access and basic block, and code addresses follow the order of the source.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "simt.h"

namespace simt {

// Return addresses, outermost first. Of two threads in one round of a loop, the one that is behind compares less.
using Position = std::vector<uintptr_t>;
using Group = std::vector<int>;

struct Store {
    char* address = nullptr;
    std::string bytes;
    uintptr_t site = 0;
};

struct Thread {
    enum State { READY, WAITING, EXITED } state;
    jmp_buf context;
    void* root_frame;
    Position position;
    Op op;
    unsigned mask;
    Bits value, result;
    int lane, width;
    Store announced;     // a store that is about to happen, with the bytes that it will replace
    unsigned clock[32];  // how many warp barriers each lane of its warp is known to have passed
};

// The caller reads the kind from the first word of a report.
enum class Fault { SYNC, MEMORY, UNSUPPORTED };

extern std::vector<Thread> threads;
extern int current, schedule;
extern bool lock_step;
extern std::mt19937_64 chance;

// main.cpp
[[noreturn]] void fault(Fault kind, const std::string& message);
void doubt(const std::string& reason);
std::string located(const Position& position);
std::string thread_name(int id);
void enter_thread(int id);

// fibers.cpp
void create_fibers(int count);
void resume(int id);
void suspend(void* frame);
Position position_of(void* frame);
bool on_a_stack(const void* address);

// hooks.cpp
extern long steps_left;
void settle_store();
void commit_stores();

// memory.cpp
void create_shared(size_t dynamic_bytes);
char* allocate(const std::string& name, size_t size, size_t element_size);
void scramble_shared();
void check_bounds(const char* address, size_t size, bool writes, void* frame);
void record_access(int id, const char* address, size_t size, bool writes, uintptr_t site);
void order_block();
void order_lanes(int warp, unsigned lanes);

// collectives.cpp
void finish_warp_call(int warp, unsigned lanes);
void finish_barrier(const Group& group);

// strict.cpp
void run_block_strictly();

// lockstep.cpp
extern bool met_divergent_barrier;
void run_block_in_lock_step();
void load_pairings(const char* path);

}  // namespace simt
