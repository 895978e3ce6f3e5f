name: cafe
flows: [../cafe]

members:
  # These two need each other: io reports its errors, and the reporter writes through io.
  io:
    command: go run . io
    provides: [io]
    needs: [logging]
    restart: on-failure
  reporter:
    command: go run . reporter
    provides: [logging] # so it also hears of each member that fails
    needs: [io]
    restart: on-failure

  # The flows call the services bar and till, at whichever addresses these announce.
  bar:
    command: go run . counter
    provides: [bar]
    needs: [io]
    restart: on-failure
  till:
    command: go run . counter
    provides: [till]
    needs: [io]
    restart: on-failure

  kitchen:
    command: go run . kitchen
    needs: [io]
    queues: [stove, bank]
    replicas: 2
    restart: on-failure
