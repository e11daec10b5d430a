# Any recent Debian or Ubuntu will do: the compiler and the libraries come from conda-forge.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
# cpu or cuda.
ARG DEVICE=cpu
ARG PINNION_CACHE=/cache
WORKDIR /src
COPY . .
# The mount keeps the environment and the compiled objects from one build to the next.
RUN --mount=type=cache,target=/cache PINNION_DEVICE=${DEVICE} ./dev install /opt/pinnion

FROM ${BASE}
RUN useradd --uid 10001 --create-home --home-dir /var/lib/pinnion pinnion
COPY --from=build /opt/pinnion /opt/pinnion
COPY examples /opt/pinnion/examples
ENV PATH=/opt/pinnion/bin:$PATH XDG_STATE_HOME=/var/lib
USER 10001
WORKDIR /var/lib/pinnion
VOLUME /var/lib/pinnion
# gRPC, and /metrics.
EXPOSE 7466 7467
ENTRYPOINT ["pinnion"]
# The container's loopback cannot be reached from outside it. Every call still needs the token.
CMD ["serve", "--listen", "0.0.0.0:7466"]
