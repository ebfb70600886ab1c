FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked && release/image-root target/release/kube-hotloop /image

FROM scratch
COPY --from=build /image/ /
# A number, so that the kubelet can check runAsNonRoot. Any other user works too, as OpenShift needs.
USER 65532:65532
ENV PATH=/usr/local/bin
EXPOSE 19409 19410
ENTRYPOINT ["/usr/local/bin/kube-hotloop"]
CMD ["serve"]
