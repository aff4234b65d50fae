// Bounds of buffers and shared memory, and races on shared memory.
//
// `__shared__` is `thread_local` here, so the program's thread-local segment holds just the shared variables.
#include <link.h>
#include <sys/mman.h>

#include <algorithm>

#include "emulator.h"

namespace simt {
namespace {

constexpr size_t MARGIN = 1 << 26, SHARED_MARGIN = 1 << 10;

struct Access {
    unsigned epoch = 0, clock;
    int thread;
    uintptr_t site;
};

// Two readers stand for all of them. That can miss a race in one schedule, but never invents one.
struct History {
    Access write, reads[2];
};

struct Area {
    std::string name;
    char* begin;
    size_t size, element_size, margin;
    std::vector<History> history;  // of each byte, in shared memory only
};

std::vector<Area> areas;
constexpr int STATIC_SHARED = 0, DYNAMIC_SHARED = 1;
unsigned epoch = 1;

int find_static_shared(dl_phdr_info* program, size_t, void*) {
    size_t size = 0;
    for (int i = 0; i < program->dlpi_phnum; ++i)
        if (program->dlpi_phdr[i].p_type == PT_TLS) size = program->dlpi_phdr[i].p_memsz;
    areas.push_back(
        {"shared memory", static_cast<char*>(program->dlpi_tls_data), size, 1, size ? SHARED_MARGIN : 0, {}});
    return 1;  // the program comes before its libraries
}

bool comes_before(const Access& earlier, int id) {
    if (earlier.epoch != epoch || earlier.thread == id) return true;
    return earlier.thread / 32 == id / 32 && (lock_step || threads[id].clock[earlier.thread % 32] > earlier.clock);
}

void race(const Access& earlier, const char* earlier_verb, const Access& later, const char* verb) {
    std::string message = "race on shared memory: " + thread_name(later.thread) + " " + verb + " at " +
                          located({later.site}) + " what thread " + std::to_string(earlier.thread) + " " +
                          earlier_verb + " at " + located({earlier.site});
    if (!lock_step) fault(Fault::SYNC, message);
    doubt(message);
}

}  // namespace

char* allocate(const std::string& name, size_t size, size_t element_size) {
    auto memory = static_cast<char*>(mmap(nullptr, size + 2 * MARGIN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (memory == MAP_FAILED || mprotect(memory + MARGIN, size, PROT_READ | PROT_WRITE))
        fault(Fault::UNSUPPORTED, "there is no memory for " + name);
    areas.push_back({name, memory + MARGIN, size, element_size, MARGIN, {}});
    return areas.back().begin;
}

void create_shared(size_t dynamic_bytes) {
    dl_iterate_phdr(find_static_shared, nullptr);
    allocate("dynamic shared memory", dynamic_bytes, 1);
    for (Area& area : areas) area.history.resize(area.size);
}

void* dynamic_shared() { return areas[DYNAMIC_SHARED].begin; }

// Shared memory starts out undefined. Output that depends on it must differ between schedules.
void scramble_shared() {
    for (int kind : {STATIC_SHARED, DYNAMIC_SHARED})
        std::fill_n(areas[kind].begin, areas[kind].size, schedule ? 0x40 + schedule : 0);
}

void check_bounds(const char* address, size_t size, bool writes, void* frame) {
    for (const Area& area : areas) {
        long offset = address - area.begin, end = area.size, margin = area.margin, element = area.element_size;
        if (offset < -margin || offset >= end + margin) continue;
        if (offset >= 0 && offset + long(size) <= end) return;
        long index = offset < 0 ? (offset - element + 1) / element : std::max(offset, end) / element;
        fault(Fault::MEMORY, "out of bounds: " + thread_name(current) + (writes ? " writes " : " reads ") +
                                 (&area > &areas[DYNAMIC_SHARED] ? "element " : "byte ") + std::to_string(index) +
                                 " of " + area.name + ", which has " + std::to_string(end / element) + ", at " +
                                 located(position_of(frame)));
    }
}

void record_access(int id, const char* address, size_t size, bool writes, uintptr_t site) {
    for (int kind : {STATIC_SHARED, DYNAMIC_SHARED}) {
        size_t offset = address - areas[kind].begin;
        if (offset >= areas[kind].size) continue;
        const Access access{epoch, threads[id].clock[id % 32], id, site};
        for (size_t byte = offset; byte < offset + size; ++byte) {
            History& history = areas[kind].history[byte];
            if (!comes_before(history.write, id)) race(history.write, "wrote", access, writes ? "writes" : "reads");
            if (writes) {
                for (const Access& read : history.reads)
                    if (!comes_before(read, id)) race(read, "read", access, "writes");
                history = {access, {}};
            } else {
                history.reads[!comes_before(history.reads[0], id)] = access;
            }
        }
    }
}

void order_block() { ++epoch; }

void order_lanes(int warp, unsigned lanes) {
    unsigned joined[32] = {};
    Thread* first = &threads[warp * 32];
    for (unsigned rest = lanes; rest; rest &= rest - 1) {
        int lane = __builtin_ctz(rest);
        ++first[lane].clock[lane];
        for (int i = 0; i < 32; ++i) joined[i] = std::max(joined[i], first[lane].clock[i]);
    }
    for (unsigned rest = lanes; rest; rest &= rest - 1) std::copy_n(joined, 32, first[__builtin_ctz(rest)].clock);
}

}  // namespace simt
