// Jobs in words.
#pragma once

#include <span>
#include <string>

#include "pinnion/v1/job.pb.h"

namespace pinnion::client {

// The terms, and any notes on them.
std::string DescribeTerms(const v1::Plan& plan);
// Those, and the variables, scales, unknown constants, models and memory.
std::string DescribePlan(const v1::Plan& plan);
// One line, without its newline.
std::string DescribeProgress(const v1::Job& job, const v1::Progress& progress);
// Stages, model and errors, or a spectrum; empty if the job got to neither.
std::string DescribeResults(const v1::Job& job);
// A line with the verdict and its reason, and one with what to try next, if there are such.
std::string DescribeVerdict(const v1::Job& job);
// "job 1a2b3c4d5e failed: ...", without a newline.
std::string DescribeState(const v1::Job& job);
// Lines on where its weights came from and on the workers that it lost; empty if neither applies.
std::string DescribeAttempts(const v1::Job& job);
std::string DescribeList(std::span<const v1::Job> jobs);
// To the minute, in the local zone.
std::string DescribeTime(const google::protobuf::Timestamp& time);

}  // namespace pinnion::client
