# Add this to .gitlab-ci.yml, and save preview.py as ci/preview.py. Set three CI/CD variables:
#
#   KUBEDELTA_URL, KUBEDELTA_SHA256  where you keep the static command that tools/release builds, and its checksum
#   PREVIEW_TOKEN                    a masked project access token with the scope api and the role Reporter,
#                                    since a job's own token cannot comment
preview:
  image: alpine:3.22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # An older pipeline must not overwrite the comment of a newer one.
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  before_script:
    - apk add --no-cache bash git kubectl python3
    - wget -q -O /usr/local/bin/kubedelta "$KUBEDELTA_URL"
    - echo "$KUBEDELTA_SHA256  /usr/local/bin/kubedelta" | sha256sum -c
    - chmod +x /usr/local/bin/kubedelta
    # The runner may clone as another user than the job's.
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
  script:
    - python3 ci/preview.py diff -k apps/shop --cluster-state ci/state.yaml --fail-on loses-data,breaks-api
