// Answers requests on a group of devices, and gives an answer out only once the guards have passed it.
#pragma once

#include "checkpoint/run/device_history.h"
#include "trainer/inference/saved_model.h"
#include "trainer/serving/settings.h"
#include "trainer/workload/finding.h"

namespace lockstep {

/// The side of a server that faces its users. Only the first member's is called.
class Client {
 public:
  virtual ~Client() = default;
  /// Up to `room` requests. It may wait a moment for the first if the server `is_idle`. Nothing, once no more will
  /// come.
  virtual std::optional<std::vector<Request>> take(int64_t room, bool is_idle) = 0;
  virtual void answer(const Answered& answer, const Seat& seat, bool is_verified) = 0;
  virtual void fail(const Request& request, const std::string& why) = 0;
};

struct ServerRequest {
  ServerSettings settings;
  /// For the ledger, if one is kept.
  std::optional<Path> run{};
  /// For the history of devices, if one is kept.
  std::optional<Path> fleet{};
  std::string version{};
  bool drill = false;
};

struct Served {
  int64_t answers = 0;
  int64_t tokens = 0;
  int64_t verified = 0;
  /// Requests that got no answer, and those of them on which the devices could not agree.
  int64_t failed = 0;
  int64_t unsettled = 0;
  int64_t departures = 0;
  double seconds = 0;
  std::vector<Finding> findings{};
  /// For each device with a finding, the answers that it gave out unchecked.
  std::map<std::string, int64_t> unchecked{};
  bool has_devices = true;
};

/// Every member calls it and gets the same.
Served serve(const SavedModel& model, const ServerRequest& request, Client& client, Group& group, Backend& backend);

}  // namespace lockstep
