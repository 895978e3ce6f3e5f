       01  ACCOUNT-RECORD.
           05  ACCOUNT-ID               PIC 9(11) COMP-3.
           05  HOLDER-ID                PIC 9(9) COMP-3.
           05  JOINT-HOLDER-ID          PIC 9(9) COMP-3.
           05  PRODUCT-CODE             PIC X.
           05  OPENED                   PIC 9(8).
           05  BALANCE                  PIC S9(11)V99 COMP-3.
           05  BUSINESS-SHARE           PIC 999 COMP-3.
           05  POSTING-COUNT            PIC 99 COMP-3.
           05  POSTING OCCURS 0 TO 20 DEPENDING ON POSTING-COUNT.
               10  POSTING-NO           PIC 999 COMP-3.
               10  BOOKED               PIC 9(6).
               10  AMOUNT               PIC S9(9)V99 COMP-3.
               10  PURPOSE              PIC X(18).
