       01  BANK-RECORD.
           05  PERSON-ID                PIC 9(9).
           05  IBAN                     PIC X(22).
           05  MANDATE-DATE             PIC 9(7) COMP-3.
           05  FILLER                   PIC X(5).
