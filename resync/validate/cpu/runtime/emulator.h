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

// Where an access is made. The caller counts too, since a struct is copied by a function that has no line of its own.
struct Site {
    uintptr_t caller, own;
};

struct Store {
    char* address = nullptr;
    std::string bytes;
    Site site{};
};

struct Thread {
    enum State { READY, WAITING, PARKED, EXITED } state;
    jmp_buf context;
    void* root_frame;
    Position position;
    Op op;
    unsigned mask;
    Bits value, result;
    int lane, width;
    Store announced;     // a store that is about to happen, with the bytes that it will replace
    struct {
        const char* address;
        size_t size;
        unsigned long moment;
    } stored;            // its latest store, even if that changed nothing
    unsigned clock[32];  // how many warp barriers each lane of its warp is known to have passed
};

struct SharedVariable {
    size_t offset, size;
    bool is_guard;  // the host compiler's own note that a constructor has run
};

// The caller reads the kind from the first word of a report.
enum class Fault { SYNC, MEMORY, HANG, UNSUPPORTED };

extern std::vector<Thread> threads;
extern int current, schedule;
extern bool lock_step;
extern std::mt19937_64 chance;

// What a run shows of its launch, short of a fault.
enum class Sign {
    DIVERGENT,   // only some threads came to a barrier
    COLLISION,   // lanes stored different values in one shared cell at once
    OVERLAP,     // threads of a block met in a buffer, with no barrier between them
    CROSSING,    // blocks did
    UNSET,       // a thread read shared memory that none had written
    UNDEFINED,   // or even a byte of it, or shuffled from an absent lane
    SUBSCRIPT,   // an index was outside its array's dimension
    MISALIGNED,  // a GPU would refuse an access
    ATOMICS,
    COUNT
};

// How a basic block was run. Only a run in lock step knows more than that it was.
enum Company { RAN = 1, WITH_BLOCK = 2, WITH_SOME_WARPS = 4, WITH_SOME_LANES = 8 };

// main.cpp
extern size_t block_number;
void enter_thread(int id);

// reports.cpp
extern long steps_taken;
void start_reports(const char* coverage_path);
void finish_reports();
[[noreturn]] void fault(Fault kind, const std::string& message);
void doubt(const std::string& reason);
void notice(Sign sign);
void notice_leaning(Site site);  // of lanes that met in a shared cell, with only lock step to order them
void cover(uintptr_t address, int company);
std::string located(const Position& position);
std::string thread_name(int id);

// fibers.cpp
void create_fibers(int count);
void resume(int id);
void suspend(void* frame);
Position position_of(void* frame);
bool on_a_stack(const void* address);

// hooks.cpp
extern long steps_left, step_limit;
extern unsigned long moment;  // counts stores; in lock step, those that are made together count as one
void settle_store();
void commit_stores();

// memory.cpp
void create_shared(size_t dynamic_bytes, const std::vector<SharedVariable>& variables);
char* allocate(const std::string& name, int region, size_t size, size_t element_size);
bool is_shared(const char* address);
void scramble_shared(bool clears);
void check_bounds(const char* address, size_t size, bool writes, void* frame);
void record_access(int id, const char* address, size_t size, bool writes, Site site);
void order_block();
void order_lanes(int warp, unsigned lanes);

// collectives.cpp
void finish_warp_call(int warp, unsigned lanes);
void finish_barrier(const Group& group);

// counted.cpp
extern unsigned passed[32][32];
Group arrive_at_counted(int warp, unsigned lanes);
void require_none_parked();

// strict.cpp
void run_block_strictly();

// lockstep.cpp
void run_block_in_lock_step();
void load_pairings(const char* path);

}  // namespace simt
