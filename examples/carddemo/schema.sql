CREATE TABLE customers (
  id   bigint PRIMARY KEY,
  name text NOT NULL,
  ssn  text NOT NULL
);

CREATE TABLE accounts (
  id          bigint PRIMARY KEY,
  customer_id bigint NOT NULL REFERENCES customers (id),
  balance     numeric(12, 2) NOT NULL
);

CREATE TABLE cards (
  number     text PRIMARY KEY,
  account_id bigint NOT NULL REFERENCES accounts (id)
);

CREATE TABLE transactions (
  id          text PRIMARY KEY,
  card_number text NOT NULL REFERENCES cards (number),
  amount      numeric(11, 2) NOT NULL
);
