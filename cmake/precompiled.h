// The libraries' headers that clang-tidy would otherwise read again for each source. It loads all
// of a precompiled header, so lint.sh makes one for each set of libraries that some source reads.
#include <google/protobuf/generated_message_reflection.h>
#include <google/protobuf/generated_message_tctable_decl.h>
#include <google/protobuf/map_field.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#ifdef READS_TORCH
#define AT_PER_OPERATOR_HEADERS 1
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#endif

#ifdef READS_GRPC
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/proto_utils.h>
#endif

#ifdef READS_GTEST
#include <gmock/gmock.h>
#endif
