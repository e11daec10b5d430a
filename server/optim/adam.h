// Adam, and SOAP, which is Adam in the eigenbasis of each layer's gradient covariances
// (Vyas et al., arXiv:2409.11321).
#pragma once

#include <cstdint>
#include <memory>

#include "server/optim/optimizer.h"

namespace pinnion::optim {

struct AdamOptions {
  double learning_rate;
  // After k steps the rate is learning_rate * decay_rate^(k / decay_steps).
  double decay_rate;
  int64_t decay_steps;
  double beta1;
  double beta2;
  double epsilon;
  // Adam adds this multiple of the weights to the gradient. SOAP shrinks the weights directly.
  double weight_decay;
};

struct SoapOptions {
  AdamOptions adam;
  int refresh_every;  // Steps between updates of the eigenbases.
  int max_side;       // A longer side of a layer's matrix is not rotated.
};

std::unique_ptr<Optimizer> MakeAdam(const AdamOptions& options);
std::unique_ptr<Optimizer> MakeSoap(const SoapOptions& options, const Context& context);

}  // namespace pinnion::optim
