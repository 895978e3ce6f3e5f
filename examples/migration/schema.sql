-- For SQLite and for PostgreSQL. No foreign key can be deferred.
CREATE TABLE persons (
  id         bigint PRIMARY KEY,
  kind       varchar(7) NOT NULL CHECK (kind IN ('natural', 'legal')),
  name       varchar(60) NOT NULL,
  first_name varchar(20),
  title      varchar(10),
  born       date,
  founded    date,
  legal_form varchar(30),
  spouse_id  bigint REFERENCES persons (id)
);

CREATE TABLE relations (
  person_id  bigint NOT NULL REFERENCES persons (id),
  kind       varchar(13) NOT NULL,
  related_id bigint NOT NULL REFERENCES persons (id),
  PRIMARY KEY (person_id, kind, related_id)
);

CREATE TABLE addresses (
  person_id   bigint NOT NULL REFERENCES persons (id),
  number      integer NOT NULL,
  street      varchar(30) NOT NULL,
  postal_code char(5) NOT NULL,
  city        varchar(25) NOT NULL,
  PRIMARY KEY (person_id, number)
);

CREATE TABLE bank_details (
  person_id bigint PRIMARY KEY REFERENCES persons (id),
  iban      varchar(34) NOT NULL CONSTRAINT iban_length CHECK (length(iban) = 22),
  mandate   date
);

CREATE TABLE accounts (
  id              bigint PRIMARY KEY,
  holder_id       bigint NOT NULL REFERENCES persons (id),
  joint_holder_id bigint REFERENCES persons (id),
  product         varchar(10) NOT NULL,
  opened          date NOT NULL,
  balance         numeric(13, 2) NOT NULL
);
CREATE INDEX accounts_by_holder ON accounts (holder_id);

CREATE TABLE postings (
  account_id bigint NOT NULL REFERENCES accounts (id),
  number     integer NOT NULL,
  booked     date NOT NULL,
  amount     numeric(11, 2) NOT NULL,
  purpose    varchar(18) NOT NULL,
  PRIMARY KEY (account_id, number)
);
