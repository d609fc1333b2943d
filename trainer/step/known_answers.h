// Tests of one device that need no other: known answers for every op, and a second opinion on real work.
#pragma once

#include "kernels/collectives/group.h"
#include "kernels/ops/case.h"
#include "trainer/step/stepper.h"

namespace lockstep {

/// A recipe that the reference back end steps through at once. It keeps every layer, and so every address.
Config miniature(Config config);
/// Each op of one step of such a recipe, with the reference back end's answer.
void for_each_known_answer(const Config& small, const std::function<void(Case)>& visit);
/// A linear layer's three products, large enough for the big tiles. The operands are small integers, so they are exact
/// in any order, and have known answers on tensor cores too.
void for_each_integer_product(Type precision, bool tensor_cores, const std::function<void(Case)>& visit);

/// Has `backend` do both for a miniature of `config`, and returns the first op that it gets wrong.
std::optional<Mismatch> self_test(Backend& backend, const Config& config);

/// The host's back end for a second opinion on so many tokens.
std::unique_ptr<Backend> other_kernels(const Architecture& model, int64_t tokens);

/// Training as a workload, for those who need know no more of it.
std::unique_ptr<Workload> make_training(const Config& config, Backend& backend, const Dataset& data,
                                        Residence residence);

/// Has every member that is a GPU take the self-test and the order probes, and returns a line for each that fails where
/// another of its kind passes. A kind of which none passes is an error: with `refusal` if its tensor cores do not
/// compute the run's math.
std::vector<std::string> failing_gpus(Backend& backend, const Config& config, Group& group,
                                      Exit refusal = Exit::bad_input);

}  // namespace lockstep
