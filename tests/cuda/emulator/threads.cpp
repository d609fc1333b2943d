// A block's threads as fibers. Each warp runs as far ahead as barriers let it, so that a missing one shows.
#include <array>
#include <boost/context/fiber.hpp>
#include <map>
#include <vector>

#include "tests/cuda/emulator/emulator.h"

namespace emulator {
namespace {

namespace context = boost::context;
constexpr int kWarp = 32;

enum class State { ready, shuffling, at_barrier, done };

struct Thread {
  context::fiber fiber;
  State state = State::done;
  uint32_t word = 0;
  int mask = 0;
};

struct Block {
  std::array<Thread, 1024> threads;
  context::fiber scheduler;
  const std::function<void()>* kernel = nullptr;
  int64_t index = 0;
  int running = 0;
  std::set<std::string> barriers;
  std::map<std::pair<const char*, int>, std::string> barrier_names;
};

/// Never destroyed: its fibers are suspended, and need no unwinding.
Block& the_block() {
  static auto* block = new Block;
  return *block;
}

void pause(State state) {
  Block& block = the_block();
  block.threads[block.running].state = state;
  block.scheduler = std::move(block.scheduler).resume();
}

void resume(int index) {
  Block& block = the_block();
  Thread& thread = block.threads[index];
  if (!thread.fiber) {
    thread.fiber = context::fiber([&block](context::fiber&& scheduler) -> context::fiber {
      for (block.scheduler = std::move(scheduler);; pause(State::done)) (*block.kernel)();
    });
  }
  block.running = index;
  thread.fiber = std::move(thread.fiber).resume();
}

int in_turn(int turn, int count) { return settings().descending ? count - 1 - turn : turn; }

void run_warp(int warp) {
  Thread* lanes = &the_block().threads[warp * kWarp];
  for (;;) {
    int shuffling = 0;
    std::array<uint32_t, kWarp> words{};
    for (int turn = 0; turn < kWarp; ++turn) {
      const int lane = in_turn(turn, kWarp);
      if (lanes[lane].state == State::ready) resume(warp * kWarp + lane);
      shuffling += lanes[lane].state == State::shuffling ? 1 : 0;
      words[lane] = lanes[lane].word;
    }
    if (shuffling == 0) return;
    insist(shuffling == kWarp, "all lanes of a warp take part in a shuffle");
    const uint32_t error = (settings().broken >> current_gpu() & 1) << 12;
    for (int lane = 0; lane < kWarp; ++lane) {
      lanes[lane].word = words[lane ^ lanes[lane].mask] ^ error;
      lanes[lane].state = State::ready;
    }
  }
}

}  // namespace

void run_block(int64_t index, int threads, const std::function<void()>& kernel) {
  Block& block = the_block();
  block.kernel = &kernel;
  block.index = index;
  for (int waiting = threads; waiting > 0;) {
    for (int thread = 0; thread < threads; ++thread) block.threads[thread].state = State::ready;
    for (int turn = 0; turn < threads / kWarp; ++turn) run_warp(in_turn(turn, threads / kWarp));
    waiting = 0;
    for (int thread = 0; thread < threads; ++thread)
      waiting += block.threads[thread].state == State::at_barrier ? 1 : 0;
    insist(waiting == 0 || waiting == threads, "all threads of a block reach a barrier");
  }
}

int thread_index() { return the_block().running; }

int64_t block_index() { return the_block().index; }

void barrier(const char* file, int line) {
  Block& block = the_block();
  std::string& name = block.barrier_names[{file, line}];
  if (name.empty()) block.barriers.insert(name = file + (":" + std::to_string(line)));
  if (name != settings().dropped_barrier) pause(State::at_barrier);
}

uint32_t shuffle_word(uint32_t word, int mask) {
  insist(mask > 0 && mask < kWarp, "a shuffle stays inside its warp");
  Thread& thread = the_block().threads[thread_index()];
  thread.word = word;
  thread.mask = mask;
  pause(State::shuffling);
  return thread.word;
}

const std::set<std::string>& barriers_seen() { return the_block().barriers; }

}  // namespace emulator
