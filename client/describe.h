// Jobs in words.
#pragma once

#include <span>
#include <string>

#include "pinnion/v1/job.pb.h"

namespace pinnion::client {

std::string DescribeTerms(const v1::Plan& plan);
// The terms, and the variables, scales, models and memory.
std::string DescribePlan(const v1::Plan& plan);
// One line, without its newline.
std::string DescribeProgress(const v1::Job& job, const v1::Progress& progress);
// Stages, model and errors, or a spectrum; empty if the job got to neither.
std::string DescribeResults(const v1::Job& job);
// A line with the verdict and its reason; empty if there is none.
std::string DescribeVerdict(const v1::Summary& summary);
// "job 1a2b3c4d5e failed: ...", without a newline.
std::string DescribeState(const v1::Job& job);
std::string DescribeList(std::span<const v1::Job> jobs);

}  // namespace pinnion::client
