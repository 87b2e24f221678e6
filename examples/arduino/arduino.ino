// Classifies what the analog pins read, and learns from keys typed in the serial monitor.
//
// First write the model's two files into this folder:
//
//     microdelta export gas.npz --c -o examples/arduino
//
// A digit teaches the present reading as the label with that index; the next free index starts a
// new class. "d" prints all that has been learned, for `microdelta restore`.

#include "gas.h"

static const int PINS[] = {A0, A1, A2, A3, A4};  // one for each of gas_inputs, in that order
static_assert(sizeof PINS / sizeof *PINS == gas_INPUTS, "List a pin for each of the inputs.");

static gas_t model;

static void printLearning() {
    static uint8_t saved[gas_SAVED_BYTES];
    gas_save(&model, saved);  // or write this to flash, and give it to gas_load in setup()
    for (uint8_t value : saved) {
        Serial.print(value >> 4, HEX);
        Serial.print(value & 15, HEX);
    }
    Serial.println();
}

void setup() {
    Serial.begin(115200);
    gas_init(&model);
}

void loop() {
    float reading[gas_INPUTS];
    for (int input = 0; input < gas_INPUTS; input++) {
        reading[input] = (float)analogRead(PINS[input]);
    }

    int label = gas_predict(&model, reading);
    if (label >= 0) {
        Serial.print(gas_labels[label]);
        Serial.print(" ");
        Serial.println(gas_confidence(&model));
    }

    int key = Serial.read();
    if (key == 'd') {
        printLearning();
    } else if (key >= '0' && key <= '9' && gas_learn(&model, reading, key - '0') < 0) {
        Serial.println("There is no such label.");
    }
    delay(200);
}
