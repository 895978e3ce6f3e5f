      * A day's orders and refunds, as variable blocked records.
       01  SALE.
           05  SALE-TYPE             PIC X.
               88  IS-ORDER          VALUE 'O'.
               88  IS-REFUND         VALUE 'R'.
           05  SALE-ID               PIC 9(6).
           05  PARTY.
               10  CUSTOMER          PIC X(12).
           05  REFUND REDEFINES PARTY.
               10  ORIGINAL-ID       PIC 9(6).
               10  FEE               PIC S9(3)V99 COMP-3.
               10  FILLER            PIC X(3).
           05  TOTAL                 PIC S9(5)V99 COMP-3.
           05  ITEM-COUNT            PIC 9(4) COMP.
           05  ITEM OCCURS 0 TO 5 TIMES DEPENDING ON ITEM-COUNT.
               10  PRODUCT           PIC X(10).
               10  PRICE             PIC S9(3)V99.
